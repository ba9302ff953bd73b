const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

/** @typedef {{ id: number, body?: string, user: { login: string, type: string } | null }} Comment */

/**
 * Edits the action's own comment that starts with `marker`. It adds one only where that is `isWorthAdding`.
 * @param {{ api: string, repository: string, number: number, token: string }} pullRequest
 * @param {{ marker: string, text: string, isWorthAdding: boolean }} comment
 */
export async function keepComment({ api, repository, number, token }, { marker, text, isWorthAdding }) {
  /** @type {(method: string, path: string, body?: object) => Promise<unknown>} */
  const call = async (method, path, body) => {
    const response = await fetch(api + path, {
      method,
      headers: { authorization: `Bearer ${token}`, accept: 'application/vnd.github+json' },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}`);
    return response.json();
  };

  // Anyone can paste the marker. A workflow's or an app's token is no user, and writes as a bot.
  const self = /** @type {{ login: string } | undefined} */ (
    await call('GET', '/user').catch(() => undefined)
  );
  /** @param {Comment} comment */
  const isOwn = ({ body, user }) =>
    body?.startsWith(marker) && (self ? user?.login === self.login : user?.type === 'Bot');

  const issues = `/repos/${repository}/issues`;
  const body = { body: `${marker}\n${text}` };
  for (let page = 1; ; page += 1) {
    const path = `${issues}/${number}/comments?per_page=${PAGE_SIZE}&page=${page}`;
    const comments = /** @type {Comment[]} */ (await call('GET', path));
    const own = comments.find(isOwn);
    if (own) return void (await call('PATCH', `${issues}/comments/${own.id}`, body));
    if (comments.length < PAGE_SIZE) break;
  }
  if (isWorthAdding) await call('POST', `${issues}/${number}/comments`, body);
}
