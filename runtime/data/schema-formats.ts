import { fullFormats } from 'ajv-formats/dist/formats.js';
import { checkedStrings } from './formats.js';

const afterScheme = /^(?:https?|ftp):\/\/(\S+)$/i;
const hostAndPort = /(?:^|(?<=.@))[^@/:]+(?::\d+)?(?=\/|$)/g;

/** The library's pattern tries every `:` with every `@`, so it is shown only what may be the host. */
function isUrl(text: string): boolean {
  const hosts = afterScheme.exec(text)?.[1]?.match(hostAndPort) ?? [];
  return hosts.some((host) => (fullFormats.url as RegExp).test(`http://${host}`));
}

/** Each `format` that a validator knows: those of JSON Schema, and the checked strings. */
export const schemaFormats: Readonly<Record<string, unknown>> = {
  ...fullFormats,
  url: isUrl,
  ...Object.fromEntries([...checkedStrings].map(([format, { test }]) => [format, test])),
};
