/** What a terminal would obey and not show: control characters, line separators and overrides of direction. */
const unprintable = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** A user's text, made safe for a terminal. It keeps its line breaks and tabs. */
export function printable(text: string): string {
  return text.replace(unprintable, (found) => (found === '\n' || found === '\t' ? found : escapeCharacter(found)));
}

/** As `printable`, on one line. */
export function oneLine(text: string): string {
  return text.replace(unprintable, (found) => (found === '\n' ? '\\n' : escapeCharacter(found)));
}

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
