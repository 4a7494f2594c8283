/** A word of a credential's name, wherever in the name it stands. */
const credential =
  /(?:token|secrets?|passwords?|passwd|passphrase|passcode|credentials?|(?<!mon|don|tur|hoc|joc|whis|hot|turn)keys?)$|^(?:pwd?|pin|otp|pat|jwt|creds|bearer|cookies?|authorization|authentication|sessionid)$/;

/** Words that often name something else. */
const doubtful =
  /passw|^(?:o?auth|pass)$|(?:bearer|cert|certificate|cookie|jwt|key|passcode|passphrase|private|pwd|session|sessionid|signature|token)s?$/;

/** Words that mean a credential only at the end of a name: `DB_PASS`, but not `PASS_MARK`. */
const ending = /\b(?:pass|sig|auth|auth header|auth code|sess(?:ion)? id|secret (?:id|url|uri)|(?:api|amz) signature)$/;

/** `TOKEN_URL` and `KEY_ID` say something about a credential, and are none. */
const description = new RegExp(
  `\\b(?:${`url uri endpoint host domain port address arn vault store bucket path file dir folder location region
    id name alias label title symbol ticker contract network chain decimal user username email owner
    type kind mode method format algorithm alg encoding scheme policy prefix suffix separator delimiter pattern
    field column attribute param parameter table index version scope audience issuer realm
    length size bit count limit max min budget price ttl expiry expiration lifetime timeout interval age second minute hour day
    enabled required locale lang language currency country timezone theme`.replace(/\s+/g, '|')})s?(?: ms)?$`,
);

/** Keys and tokens that open nothing. */
const identifier =
  /\b(?:idempotency|partition|sort|row|routing|cache|object|project|issue|public|publishable|page|continuation) ?(?:key|token)\b/g;

/** Any other key may as well be the name of a file or a tag. */
const certainKey = /(?:api|app|access|auth|license|private|secret|subscription) ?key/;

/** The words of `X-Api-Key`, `apiKey2` or `API_KEY`, in lower case. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

/** Whether a variable, a header or a field of this name holds a credential. Inside one that does, most fields do. */
export function isCredentialName(name: string, isInsideCredential = false): boolean {
  const phrase = wordsOf(name).join(' ').replace(identifier, '');
  if (ending.test(phrase)) return true;
  return !description.test(phrase) && (isInsideCredential || phrase.split(' ').some((word) => credential.test(word)));
}

/** As `isCredentialName`, where a name that is wrongly taken for one costs little. */
export function mayBeCredentialName(name: string): boolean {
  const words = wordsOf(name);
  return ending.test(words.join(' ')) || words.some((word) => credential.test(word) || doubtful.test(word));
}

/** Whether all that makes it a credential's name is the word "key", as in `s3Key`. */
export function isPlainKey(name: string): boolean {
  const phrase = wordsOf(name).join(' ');
  return /key$/.test(phrase) && !certainKey.test(phrase) && !isCredentialName(phrase.slice(0, -'key'.length));
}

/** The name whose value comes next after this text: `?token=`, `"password": "` or `<Password>`. */
export function nameBefore(text: string): string | undefined {
  return /([\w-]+)\\?["']?\s*[=:>]\W*$/.exec(text.slice(-100))?.[1];
}

/** Whether a credential comes next after this text: its name, `Bearer ` or `Basic `. */
export function leadsToCredential(text: string): boolean {
  const name = nameBefore(text);
  return name === undefined ? /\b(?:Bearer|Basic) \W*$/.test(text.slice(-100)) : isCredentialName(name);
}
