// Back leads to the same place: the same rows, as far down, with the focus on the link that was followed.

interface ScrollState {
  readonly scroll: number;
  readonly rows: readonly number[];
  readonly link: number;
}

const lists = (): Element[] => [...document.querySelectorAll('.list')];
const rowsIn = (list: Element): number => list.querySelector('tbody')?.rows.length ?? 0;

export function rememberPlace({ target }: Event): void {
  const followed = target instanceof Element && target.closest('a');
  if (!followed) return;
  const place: ScrollState = {
    scroll: scrollY,
    rows: lists().map(rowsIn),
    link: [...document.links].indexOf(followed),
  };
  history.replaceState(place, '');
}

/** False where this step of the browser's history is new. */
export function restorePlace(): boolean {
  const place = history.state as ScrollState | null;
  if (!place) return false;
  for (const [index, list] of lists().entries()) {
    const more = list.querySelector<HTMLElement>('.show-more');
    while (more && !more.hidden && rowsIn(list) < (place.rows[index] ?? 0)) more.click();
  }
  document.links[place.link]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
  return true;
}
