import type { Service } from '../../api/service.ts';
import { documentsOf, type SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';
import { shorten, suggestGrantName } from '../../grant/parties/naming.ts';

/** The names that a new grant cannot take: those of grants, and of files that it would collide with. */
export function namesInUse(files: readonly SourceFile[]): Set<string> {
  return new Set([
    ...documentsOf(files).flatMap(({ value }) => textAt(value, 'metadata', 'name') ?? []),
    ...files.map(({ path }) => path.replace(/^.*\/|\.[^./]*$/g, '')),
  ]);
}

/** The shortest free name for a call's grant, which it adds to `used`. */
export function takeName(
  { subject, target, protocol }: { subject: Service; target: Service; protocol: string },
  used: Set<string>,
): string {
  const short = suggestGrantName(subject, target) + (protocol === 'UDP' ? '-udp' : '');
  const staged = `${short}-${target.stage}`;
  let name = [short, staged].map(shorten).find((each) => !used.has(each));
  for (let number = 2; name === undefined || used.has(name); number++) name = shorten(`${staged}-${number}`);
  used.add(name);
  return name;
}
