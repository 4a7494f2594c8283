import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { signIn } from '../api.js';
import { Page } from '../parts/page.js';

export function TokenView({ refused }: { refused: boolean }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    signIn(input.current?.value.trim() ?? '');
  };
  return (
    <div class="narrow-page token">
      <Page title="Enter the token" subtitle="This server shows its data only to those who have a token.">
        <form class="card form" onSubmit={submit}>
          <div class="field">
            <label for="token">Token</label>
            <input id="token" ref={input} type="password" required pattern="[ -~]+" aria-invalid={refused} />
            {refused && (
              <p class="fault" role="alert">
                The server refused that token.
              </p>
            )}
            <p class="hint">
              Give one from <code>wfc token add</code>, or the server's <code>WFC_TOKEN</code>. It is kept until this
              tab closes.
            </p>
          </div>
          <footer>
            <button type="submit" class="primary">
              Continue
            </button>
          </footer>
        </form>
      </Page>
    </div>
  );
}
