export type Child = Node | string | false | undefined | readonly Child[];
export type Attributes = Readonly<Record<string, string | false | undefined>>;

/** Strings only ever become text nodes, so nothing from a file can become markup. */
export function fill<T extends Element>(target: T, attributes: Attributes, children: Child): T {
  for (const [name, value] of Object.entries(attributes))
    if (typeof value === 'string') target.setAttribute(name, value);
  const append = (child: Child): void => {
    if (typeof child === 'string' || child instanceof Node) target.append(child);
    else if (child) child.forEach(append);
  };
  append(children);
  return target;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function paragraph(style: 'aside' | 'notice' | 'empty' | 'more', ...children: Child[]): HTMLElement {
  return element('p', { class: style }, children);
}

export function code(text: Child): HTMLElement {
  return element('code', {}, text);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** A second, quieter line. */
export function aside(...children: Child[]): HTMLElement {
  return element('div', { class: 'aside' }, children);
}

/** The heading of a view, which takes the focus when a link leads there. */
export function heading(...children: Child[]): HTMLElement {
  return element('h2', { tabindex: '-1' }, children);
}

export function definitions(entries: readonly (readonly [string, Child])[]): HTMLElement {
  const pairs = entries
    .filter(([, value]) => value)
    .map(([term, value]) => [element('dt', {}, term), element('dd', {}, value)]);
  return element('dl', {}, pairs);
}

export function counted(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** As `3 of 12 grants`, or `12 grants` where none is left out. */
export function partOf(amount: number, total: number, noun: string): string {
  return (amount === total ? '' : `${amount.toLocaleString('en')} of `) + counted(total, noun);
}

/** What a count leaves out. */
export function notices(lines: readonly string[] = []): Child {
  return lines.map((line) => paragraph('notice', line));
}
