/**
 * AES-256-GCM. An encrypted text is U+0001, the key's id, a salt, and the nonce, tag and ciphertext in base64. This form
 * is stored.
 *
 * Random nonces are safe for 2^32 texts under one key, which a busy database passes within a month. So a key encrypts
 * nothing itself: each process derives its own from a random salt, and another after 2^24 texts.
 */
import {
  createCipheriv,
  createDecipheriv,
  createSecretKey,
  type KeyObject,
  randomBytes,
  randomFillSync,
} from 'node:crypto';
import { keyIdIn } from '../../stores/key-guard.js';
import type { Key } from './keys.js';

const algorithm = 'aes-256-gcm';
const saltBytes = 12;
const headLength = 1 + 8 + (saltBytes / 3) * 4;
const nonceBytes = 12;
const tagBytes = 16;
const start = nonceBytes + tagBytes;
const mostDerived = 1000;

/** To ask for random bytes costs as much as to encrypt. */
const nonces = Buffer.alloc(256 * nonceBytes);
let nextNonce = nonces.length;
const scratch = Buffer.alloc(16 * 1024);
const nonce = scratch.subarray(0, nonceBytes);

export function isSealed(text: string): boolean {
  return text.charCodeAt(0) === 1;
}

/** Encrypts with one key. */
export class Sealer {
  readonly id: string;
  private head = '';
  private derived: KeyObject | undefined;
  private left = 0;

  constructor(
    private readonly key: Key,
    private readonly textsPerSalt = 2 ** 24,
  ) {
    this.id = key.id;
  }

  /** It opens only for the same `place`. */
  seal(place: string, text: string): string {
    if (this.left-- === 0) this.renew();
    if (nextNonce === nonces.length) {
      randomFillSync(nonces);
      nextNonce = 0;
    }
    for (let index = 0; index < nonceBytes; index++) nonce[index] = nonces[nextNonce++] as number;
    const cipher = createCipheriv(algorithm, this.derived as KeyObject, nonce);
    cipher.setAAD(Buffer.from(place));
    const encrypted = cipher.update(text, 'utf8');
    cipher.final();
    const end = start + encrypted.length;
    if (end > scratch.length)
      return this.head + Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64');
    scratch.set(cipher.getAuthTag(), nonceBytes);
    scratch.set(encrypted, start);
    return this.head + scratch.toString('base64', 0, end);
  }

  private renew(): void {
    this.head = `\x01${this.id}${randomBytes(saltBytes).toString('base64')}`;
    this.derived = keyFor(this.key, this.head);
    this.left = this.textsPerSalt - 1;
  }
}

/** Decrypts with any of the keys. */
export class Opener {
  private readonly derived = new Map<string, KeyObject>();

  constructor(private readonly keys: readonly Key[]) {}

  /** `undefined` unless it was sealed for this place, with one of the keys, and is unchanged. */
  open(place: string, sealed: string): string | undefined {
    const key = this.keyOf(sealed.slice(0, headLength));
    const bytes = Buffer.from(sealed.slice(headLength), 'base64');
    if (!key || bytes.length < start) return undefined;
    const decipher = createDecipheriv(algorithm, key, bytes.subarray(0, nonceBytes), { authTagLength: tagBytes });
    decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(nonceBytes, start));
    const text = decipher.update(bytes.subarray(start));
    try {
      decipher.final();
    } catch {
      return undefined;
    }
    return text.toString();
  }

  private keyOf(head: string): KeyObject | undefined {
    let derived = this.derived.get(head);
    const key = derived ? undefined : this.keys.find(({ id }) => id === keyIdIn(head));
    if (!key) return derived;
    if (this.derived.size === mostDerived) this.derived.clear();
    derived = keyFor(key, head);
    // A copy, since a slice would keep the whole of its text in memory.
    this.derived.set(Buffer.from(head).toString(), derived);
    return derived;
  }
}

function keyFor(key: Key, head: string): KeyObject {
  return createSecretKey(key.derive(`texts ${head}`));
}
