import type { VNode } from 'preact';
import type { InstanceDescription } from '../../../client/engine.js';
import { causeLines, causesInLine } from '../../../data/causes.js';
import { isFinal } from '../../../data/status.js';
import { formatSpan } from '../format.js';
import { Icon } from '../parts/icon.js';
import { JsonView } from '../parts/json.js';
import { Card, Empty } from '../parts/page.js';
import { Time } from '../parts/time.js';
import { links } from '../route.js';
import { WaitingCard } from './cards.js';

/** What is wanted first: where the instance stands, what went in and what came out. */
export function Summary({ instance }: { instance: InstanceDescription }): VNode {
  const { status, input, output, state, waitingFor } = instance;
  return (
    <>
      <Facts instance={instance} />
      <Reason instance={instance} />
      <div class="panels">
        <Card title="Input">{input === null ? <Empty>None</Empty> : <JsonView value={input} />}</Card>
        <Card title="Output">
          {output === null ? <Empty>{isFinal(status) ? 'None' : 'None yet'}</Empty> : <JsonView value={output} />}
        </Card>
        {state !== null && (
          <Card title="State">
            <JsonView value={state} />
          </Card>
        )}
        {waitingFor.length > 0 && <WaitingCard waitingFor={waitingFor} />}
      </div>
    </>
  );
}

function Facts({ instance }: { instance: InstanceDescription }): VNode {
  const { workflow, version, status, stage, parentId, createdAt, updatedAt, by, restartOf, restartedAs } = instance;
  const definition = (
    <>
      <a href={links.workflow(workflow, { version })}>{workflow}</a>{' '}
      {version !== null && <span class="tag">v{version}</span>}
    </>
  );
  const facts = Object.entries({
    Stage: stage && <strong>{stage}</strong>,
    Workflow: definition,
    Parent: parentId && <a href={links.instance(parentId)}>{parentId}</a>,
    'Earlier run': restartOf && <a href={links.instance(restartOf)}>{restartOf}</a>,
    'Restarted as': restartedAs && <a href={links.instance(restartedAs)}>{restartedAs}</a>,
    'Started by': by?.start,
    'Restarted by': by?.restart,
    'Suspended by': by?.suspend,
    'Cancelled by': by?.cancel,
    'Terminated by': by?.terminate,
    Created: <Time at={createdAt} />,
    [isFinal(status) ? 'Ended' : 'Updated']: <Time at={updatedAt} relative />,
    Took: isFinal(status) && formatSpan(createdAt, updatedAt),
  }).filter(([, value]) => value);
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Reason({ instance: { error, status } }: { instance: InstanceDescription }): VNode | null {
  if (!error?.message && status !== 'Failed' && status !== 'Held') return null;
  return (
    error && (
      <section class="problem" data-status={status} aria-label="Error">
        <Icon name="warning" />
        <div>
          <p>
            <strong>{error.name}</strong> {error.step && <span class="muted">in step {error.step}</span>}
          </p>
          <p>{error.message + causesInLine(error.cause)}</p>
          {(error.data ?? null) !== null && <JsonView value={error.data} />}
          {error.cause && (error.cause.stack ?? error.cause.message) && (
            <details>
              <summary>Stack</summary>
              <pre class="stack">{causeLines(error.cause).join('\n')}</pre>
            </details>
          )}
        </div>
      </section>
    )
  );
}
