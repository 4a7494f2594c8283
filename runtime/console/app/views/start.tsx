import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api.js';
import { TypedForm } from '../form/typed-form.js';
import { useLoaded } from '../loading.js';
import { Page, Problem } from '../parts/page.js';
import { go, links } from '../route.js';

export function StartView({ name }: { name: string }): VNode {
  const { data, error } = useLoaded(() => api.workflow(name), [name]);
  const [id, setId] = useState('');
  const newest = data?.versions[0];

  const start = async (input: unknown): Promise<void> => {
    const started = await api.start(name, { input, id: id.trim() || undefined });
    go(links.instance(started.id));
  };
  return (
    <div class="narrow-page">
      <Page
        title={`Start ${name}`}
        trail={[
          ['Workflows', links.workflows],
          [name, links.workflow(name)],
        ]}
        subtitle={newest?.description}
      >
        <Problem error={error} />
        {newest && (
          <div class="card">
            <TypedForm
              name="Input"
              schema={newest.input}
              definitions={newest.$defs}
              verb="Start"
              onSubmit={start}
              onCancel={() => go(links.workflow(name))}
            >
              <div class="field apart">
                <div class="field-head">
                  <label for="instance-id">Instance id</label> <span class="hint">optional</span>
                </div>
                <input
                  id="instance-id"
                  value={id}
                  placeholder="The workflow's own, or a new UUID"
                  onInput={(event) => setId(event.currentTarget.value)}
                />
              </div>
            </TypedForm>
          </div>
        )}
      </Page>
    </div>
  );
}
