import { grant } from '../support/documents.js';

export const CLEAN = `apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: intake }
  subject: { team: alpha, product: shop, stage: dev, service: orders }
  capability:
    network:
      ports: [8080]
      http:
        - { method: POST, path: /shipments }
`;

const anchored = CLEAN.replace('target: {', 'target: &callee {');
const SUBJECT = '{ team: alpha, product: shop, stage: dev, service: orders }';

/** The README's grant as people save it. kubectl reads each of these the same way. */
export const SAME_GRANT = {
  'CRLF line ends': CLEAN.replaceAll('\n', '\r\n'),
  'a byte order mark': `\ufeff${CLEAN}`,
  'UTF-16, as PowerShell writes it': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
  'no final newline': CLEAN.trimEnd(),
  'comments and empty documents': `# head\n---\n--- # first\n${CLEAN.replace('[8080]', '[8080] # http: ü')}...\n---\n# tail\n`,
  'JSON indented with tabs': JSON.stringify(grant(), null, '\t'),
  'a List': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [grant()] }),
  'a merge key': anchored.replace(SUBJECT, '{ <<: *callee, team: alpha, product: shop, service: orders }'),
  'merged maps, the first winning': anchored.replace(
    SUBJECT,
    '{ <<: [{ team: alpha, product: shop, service: orders }, *callee] }',
  ),
  'an alias for a value': CLEAN.replace('stage: dev', 'stage: &stage dev').replace(
    'stage: dev',
    'stage: *stage',
  ),
  'a string tag': CLEAN.replace('team: bravo', 'team: !!str bravo'),
};
