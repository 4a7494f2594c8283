import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Icon } from './icon.js';

interface Parent {
  readonly children?: ComponentChildren;
}

interface PageProps extends Parent {
  readonly title: string;
  /** The views above this one, each as a label and a link. */
  readonly trail?: readonly (readonly [string, string])[];
  readonly badge?: ComponentChildren;
  readonly subtitle?: ComponentChildren;
  readonly tools?: ComponentChildren;
}

export function Page({ title, trail, badge, subtitle, tools, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · wfc`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          {trail && (
            <nav class="trail" aria-label="Breadcrumb">
              {trail.map(([label, href]) => (
                <a key={href} href={href}>
                  {label}
                </a>
              ))}
            </nav>
          )}
          <div class="title">
            <h1>{title}</h1>
            {badge}
          </div>
          {subtitle && <p class="subtitle">{subtitle}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </>
  );
}

export function Card({ title, tools, children }: Parent & { title: string; tools?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

export function Problem({ error }: { error: Error | undefined }): VNode | null {
  if (!error) return null;
  return (
    <div class="problem" role="alert">
      <Icon name="warning" />
      <p>{error.message}</p>
    </div>
  );
}

/** Without `href` there is nowhere to go, and it shows as disabled. */
export function PageLink({ href, children }: Parent & { href: string | false | undefined }): VNode {
  return (
    <a class="button small" href={href || undefined} aria-disabled={!href}>
      {children}
    </a>
  );
}
