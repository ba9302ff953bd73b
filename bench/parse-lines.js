// The least that any reader of a flow log must do.
import { createReadStream } from 'node:fs';

let rest = '';
let records = 0;
for await (const chunk of createReadStream(process.argv[2], 'utf8')) {
  const lines = (rest + chunk).split('\n');
  rest = lines.pop();
  for (const line of lines) records += Number('flow' in JSON.parse(line));
}
console.log(records);
