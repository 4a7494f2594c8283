/** A word of a credential's name, wherever in the name it stands. */
const credential =
  /(?:token|secrets?|passwords?|passwd|passphrase|passcode|credentials?)$|^(?:(?:api|app|access|auth|license|private|secret)?keys?|pwd|pin|otp|pat|jwt|creds|bearer|cookies?|authorization|authentication|sessionid)$/;

/** Words that mean a credential only at the end of a name: `DB_PASS`, but not `PASS_MARK`. */
const ending = /\b(?:pass|sig|auth|auth header|auth code|session id|(?:api|amz) signature)$/;

/** `TOKEN_URL` and `KEY_ID` say something about a credential, and are none. */
const description =
  /\b(?:url|uri|endpoint|host|domain|id|name|user|username|email|type|mode|method|path|file|prefix|ttl|length|version|scope|audience|issuer|region)$/;

/** Keys and tokens that open nothing. */
const identifier =
  /\b(?:idempotency|partition|sort|row|routing|cache|object|project|issue|public|publishable|page|continuation) (?:key|token)\b/g;

/** The words of `X-Api-Key`, `apiKey2` or `API_KEY`, in lower case. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

/** Whether a variable, a header or a field of this name holds a credential. Inside one that does, most fields do. */
export function isCredentialName(name: string, isInsideCredential = false): boolean {
  const phrase = wordsOf(name).join(' ').replace(identifier, '');
  if (/\bsecret\b/.test(phrase) || ending.test(phrase)) return true;
  return !description.test(phrase) && (isInsideCredential || phrase.split(' ').some((word) => credential.test(word)));
}

/** Whether a credential comes next after this text: `Bearer `, `?token=`, `"password": "` or `<Password>`. */
export function leadsToCredential(text: string): boolean {
  const end = text.slice(-100);
  const name = /([\w-]+)\\?["']?\s*[=:>]\W*$/.exec(end)?.[1];
  return name === undefined ? /\b(?:Bearer|Basic) \W*$/.test(end) : isCredentialName(name);
}
