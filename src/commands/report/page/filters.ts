import { unique } from '../../../base/collections.ts';
import { currentAddress, hrefOf, type Address, type FilterKey } from './address.ts';
import { element } from './dom.ts';
import { report, STATES, USES } from './model.ts';

type FilterChoice = readonly [value: string, label: string];

function select(choices: readonly FilterChoice[]): HTMLSelectElement {
  const options = [['', 'Any'], ...choices].map(([value, label]) => element('option', { value }, label));
  return element('select', {}, options);
}

function selectOf(key: 'team' | 'stage'): HTMLSelectElement {
  const values = unique(report.services.map((service) => service[key])).sort();
  return select(values.map((value) => [value, value]));
}

/** The form outlives each view, so that it keeps the focus while someone types. */
export function createFilters(onChange: () => void) {
  const search = element('input', {
    type: 'search',
    placeholder: 'Service, route, port, reason…',
    'aria-keyshortcuts': '/',
  });
  const fields = (
    [
      ['q', 'Search', search],
      ['team', 'Team', selectOf('team')],
      ['stage', 'Stage', selectOf('stage')],
      ['from', 'Calling team', selectOf('team')],
      ['fromStage', 'Calling stage', selectOf('stage')],
      ['to', 'Called team', selectOf('team')],
      ['toStage', 'Called stage', selectOf('stage')],
      [
        'expiring',
        'Days left',
        element('input', { type: 'number', placeholder: 'at most', min: '0', step: 'any' }),
      ],
      ['state', 'State', select(STATES.map(({ key, label }) => [key, label]))],
      ['use', 'Use', select(Object.entries(USES).map(([key, [label]]) => [key, label]))],
    ] as const
  ).map(([key, title, control]) => {
    control.id = `filter-${key}`;
    // Typing and the arrow keys would add a step to Back for each key.
    let isByKey = !(control instanceof HTMLSelectElement);
    control.onkeydown = () => (isByKey = true);
    control.onpointerdown = () => void (isByKey = !(control instanceof HTMLSelectElement));
    control.oninput = () => {
      const href = hrefOf({ ...currentAddress(), [key]: control.value });
      history[isByKey ? 'replaceState' : 'pushState'](null, '', href);
      onChange();
    };
    return { key, control, field: element('div', {}, element('label', { for: control.id }, title), control) };
  });
  const clear = element('a', {}, 'Clear');
  const form = element(
    'div',
    { class: 'filters', role: 'search' },
    fields.map(({ field }) => field),
    clear,
  );

  const show = (address: Address, offered: readonly FilterKey[]): void => {
    form.hidden = offered.length === 0;
    clear.href = hrefOf({ view: address.view });
    clear.classList.toggle('unused', !offered.some((key) => address[key]));
    for (const { key, control, field } of fields) {
      const value = address[key] ?? '';
      field.hidden = !offered.includes(key) || (key === 'use' && !report.flows);
      field.classList.toggle('unused', value === '');
      if (control.value !== value) control.value = value;
      // A link from an older report may name a team that has gone. The form must still show what filters.
      if (control.value !== value && control instanceof HTMLSelectElement)
        control.append(new Option(value, value, false, true));
    }
  };
  return { form, search, show };
}
