import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { access, connected, hasToken, signOut } from './api.js';
import { InstanceView } from './instance/view.js';
import { Icon } from './parts/icon.js';
import { Empty, Page } from './parts/page.js';
import { ThemeSwitch } from './parts/theme-switch.js';
import { go, links, type Route, route } from './route.js';
import { useSignal } from './signal.js';
import { InstancesView } from './views/instances.js';
import { StartView } from './views/start.js';
import { TokenView } from './views/token.js';
import { WorkflowView } from './views/workflow.js';
import { WorkflowsView } from './views/workflows.js';

export function App(): VNode {
  const current = useSignal(route);
  const allowed = useSignal(access);
  const main = useRef<HTMLElement>(null);
  const place = JSON.stringify(current.path);
  const shown = useRef(place);

  // As after following a link to another page: at the top, with the keyboard there too.
  useEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar section={current.path[0] ?? 'workflows'} signedIn={allowed === 'granted' && hasToken()} />
      <main ref={main} tabIndex={-1}>
        {allowed === 'granted' ? <View key={place} {...current} /> : <TokenView refused={allowed === 'refused'} />}
      </main>
    </>
  );
}

function View({ path, query }: Route): VNode {
  const [section = 'workflows', name, rest] = path;
  if (section === 'workflows' && name === undefined) return <WorkflowsView />;
  if (section === 'workflows' && name && !rest) return <WorkflowView name={name} query={query} />;
  if (section === 'workflows' && name && rest === 'start') return <StartView name={name} />;
  if (section === 'instances' && name === undefined) return <InstancesView query={query} />;
  if (section === 'instances' && name && !rest) return <InstanceView id={name} query={query} />;
  return (
    <Page title="No such page">
      <Empty>
        <a href={links.workflows}>Go to the workflows</a>
      </Empty>
    </Page>
  );
}

function TopBar({ section, signedIn }: { section: string; signedIn: boolean }): VNode {
  const online = useSignal(connected);
  return (
    <header class="top-bar">
      <span class="brand">
        <Icon name="child" />
        <span>wfc</span>
      </span>
      <nav aria-label="Sections">
        <a class="section" href={links.workflows} aria-current={section === 'workflows' ? 'page' : undefined}>
          Workflows
        </a>
        <a class="section" href={links.instances()} aria-current={section === 'instances' ? 'page' : undefined}>
          Instances
        </a>
      </nav>
      <Finder />
      <span class={online ? 'pulse' : 'pulse lost'} role="status">
        <span>{online ? 'Live' : 'Offline'}</span>
      </span>
      <ThemeSwitch />
      {signedIn && (
        <button type="button" class="quiet" onClick={signOut} aria-label="Forget the token" title="Forget the token">
          <Icon name="leave" />
        </button>
      )}
    </header>
  );
}

function Finder(): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || document.activeElement?.matches('input, textarea, select')) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);

  const find = (event: Event): void => {
    event.preventDefault();
    if (!input.current) return;
    go(links.instances({ id: input.current.value.trim() }));
    input.current.value = '';
  };
  return (
    <form class="finder" onSubmit={find}>
      <input ref={input} type="search" placeholder="Find an instance" aria-label="Find an instance by its id" />
      <kbd>/</kbd>
    </form>
  );
}
