import { quote, shorten } from '../../../runtime/data/words.js';
import { error, type Wording, warning } from '../rule.js';

export interface Named {
  readonly name: string;
  readonly help?: string | undefined;
}

/** `last` and `next` are places: of the last step on the path, and of the wait that it comes to, if any. */
export interface Unanswered extends Named {
  readonly isHandled: boolean;
  readonly last: string | undefined;
  readonly next: string | undefined;
  readonly loop: string | undefined;
}

/** With no other name to suggest, the mistake is one missing declaration, however often the name is used. */
function undeclared(message: string, help: string | undefined, declare: string): Wording {
  return help === undefined ? { message, help: declare, isOncePerFile: true } : { message, help };
}

export const checkCodes = {
  'duplicate-name': error(({ what, name, first }: { what: string; name: string; first: string }) => ({
    message: `the ${what} ${quote(name)} is declared twice`,
    help: `the other is at ${first}; rename or remove one`,
  })),
  'invalid-name': error(({ what, name, help }: Named & { what: string }) => ({
    message: `${quote(name)} cannot be the name of ${what}`,
    help,
  })),
  'unknown-type': error(({ name, help }: Named) =>
    undeclared(
      `there is no type ${quote(name)}`,
      help,
      `declare it under "types"; for the text itself, write [${shorten(name)}]`,
    ),
  ),
  'unknown-activity': error(({ name, help }: Named) =>
    undeclared(`there is no activity ${quote(name)}`, help, 'declare it under "activities"'),
  ),
  'unknown-workflow': error(({ name, help }: Named) =>
    undeclared(
      `there is no workflow ${quote(name)}`,
      help,
      `a document of the project must have "workflow: ${shorten(name)}"`,
    ),
  ),
  'unknown-event': error(({ name, workflow, help }: Named & { workflow: string }) =>
    undeclared(`${workflow} has no event ${quote(name)}`, help, `declare it under the "events" of ${workflow}`),
  ),
  'unknown-request': error(({ name, workflow, help }: Named & { workflow: string }) =>
    undeclared(`${workflow} has no request ${quote(name)}`, help, `declare it under the "requests" of ${workflow}`),
  ),
  'unknown-error': error(({ name, help }: Named) =>
    undeclared(`there is no declared error ${quote(name)}`, help, 'declare it under "errors"'),
  ),
  'unknown-queue': error(({ name, help }: Named) =>
    undeclared(`there is no queue ${quote(name)}`, help, 'declare it under "queues"'),
  ),
  'circular-type': error(({ name }: Named) => ({
    message: `the type ${quote(name)} is defined as itself`,
    help: 'a type may refer to itself only inside an object, a list or a Record',
  })),
  'invalid-record-key': error(() => ({
    message: "a Record's keys must be strings, numbers or an enum of them",
    help: 'write Record<string, T>',
  })),
  'unknown-name': error(({ name, help }: Named) => ({
    message: `there is no name ${quote(name)} here`,
    help: help ?? `bind it with "as" or "let"; for the text itself, write '${shorten(name)}'`,
  })),
  'name-out-of-scope': error(({ name, reason, help }: Named & { reason: string }) => ({
    message: `${quote(name)} is not visible here: ${reason}`,
    help,
  })),
  'name-out-of-place': error(({ name, belongs, help }: Named & { belongs: string }) => ({
    message: `${quote(name)} is only available ${belongs}`,
    help,
  })),
  'name-redeclared': error(({ name, first }: { name: string; first: string }) => ({
    message: `${quote(name)} is already declared, at ${first}`,
    help: 'choose another name; to change a "let" variable, use "set"',
  })),
  'invalid-set': error(({ name, reason, help }: Named & { reason: string }) => ({
    message: `${quote(name)} cannot be set: ${reason}`,
    help,
  })),
  'expression-syntax': error(({ reason, help }: { reason: string; help?: string | undefined }) => ({
    message: `this is not a valid expression: ${reason}`,
    help: help ?? 'an expression is TypeScript, such as ${ order.total > 100 }',
  })),
  'not-in-subset': error(({ what, instead }: { what: string; instead: string }) => ({
    message: `${shorten(what)} is not allowed in an expression`,
    help: instead,
  })),
  'unknown-method': error(({ name, help }: Named) => ({
    message: `no string, number or list has a method ${quote(name)} that an expression may call`,
    help: help ?? 'values are plain data; anything more belongs in an activity',
  })),
  'missing-value': error((wording: Wording) => wording),
  'needless-value': error((wording: Wording) => wording),
  'invalid-duration': error(({ text, help }: { text: string; help?: string | undefined }) => ({
    message: `${quote(text)} is not a duration`,
    help: help ?? 'write a number and its unit, such as 500ms, 90s, 1h30m, 7d, 2w or PT5M',
  })),
  'invalid-time': error(({ text, help }: { text: string; help?: string | undefined }) => ({
    message: `${quote(text)} is not a time`,
    help: help ?? 'write a date, or a time with its offset: 2030-01-31, 2030-01-31T09:00:00Z',
  })),
  'invalid-instance-id': error(({ text }: { text: string }) => ({
    message: `${quote(text)} cannot be the id of an instance`,
    help: 'an id has 1 to 256 characters, and no control character',
  })),
  'invalid-cron': error(({ reason }: { reason: string }) => ({
    message: reason,
    help: 'the fields are minute, hour, day of the month, month and day of the week: "30 6 * * 1-5"',
  })),
  'invalid-timezone': error(({ name, help }: Named) => ({
    message: `there is no time zone ${quote(name)}`,
    help: help ?? 'write an IANA name, such as Europe/Paris or UTC',
  })),
  'invalid-http': error((wording: Wording) => wording),
  'missing-return': error(({ workflow, through }: { workflow: string; through: string }) => ({
    message: `${workflow} has an output, but ${through} can end without a "return"`,
    help: 'end every path in "return", "fail" or "continueAsNew"',
  })),
  'misplaced-jump': error(({ jump, outOf }: { jump: string; outOf?: string | undefined }) =>
    outOf
      ? { message: `"${jump}" may not jump out of ${outOf}`, help: 'clean-up runs to its end; use "if" to skip steps' }
      : { message: `"${jump}" is not inside a "forEach" or a "while"`, help: 'to end the workflow, use "return"' },
  ),
  'handled-event': error(({ name, kind, what }: { name: string; kind: string; what: string }) => ({
    message: `the ${what} ${quote(name)} has a handler, so there is never one to ${kind === 'wait' ? 'wait for' : kind}`,
    help: 'let the handler set "state", and use "waitUntil"; or remove the handler',
  })),
  'not-in-handler': error(({ key }: { key: string }) => ({
    message: `a handler cannot use ${quote(key)}`,
    help: 'it runs at once, with only "set", "if", "log" and "reply"; set "state", and let the body act on it with "waitUntil"',
  })),
  'discarded-request': error(({ name }: Named) => ({
    message: `${quote(name)} is a request, which cannot be discarded`,
    help: 'its caller waits for an answer; take it with "wait", and "reply" with an "error"',
  })),
  'missing-reply': error(({ name, isHandled, last, next, loop }: Unanswered) => {
    const goal = next
      ? `be followed by the next, at ${next},`
      : loop
        ? `stay for ever in the loop at ${loop},`
        : `come to the end of the ${isHandled ? 'handler' : 'run'}`;
    return {
      message: `the request ${quote(name)} that is taken here can ${goal} with no reply`,
      help: `add "reply: ${shorten(name)}"${last ? ` on the path through ${last}` : ''}; to refuse the request, reply with an "error"`,
    };
  }),
  'needless-reply': error(({ name, isSecond, isHandled }: Named & { isSecond: boolean; isHandled: boolean }) =>
    isSecond
      ? { message: `${quote(name)} has always had its reply by here`, help: 'a request has one reply; remove one' }
      : {
          message: `no path comes here with a request ${quote(name)} to answer`,
          help: isHandled
            ? 'it has a handler, which must reply itself'
            : `a reply follows "wait: ${shorten(name)}" in the same branch, or comes after the block that holds it`,
        },
  ),
  'unreachable-step': warning(() => ({
    message: 'this step is never reached',
    help: 'the step before it never runs to its end',
  })),
  'unreachable-policy': warning(() => ({
    message: 'this policy never applies, since the ones before it take every error that it fits',
    help: 'the first that fits applies, even once its attempts are used up; move this one up, or add "except" above',
  })),
  'unused-event': warning(({ name, what }: Named & { what: string }) => ({
    message: `the ${what} ${quote(name)} is never waited for`,
    help: 'add a "wait" or a handler for it, or remove it',
  })),
  'probable-price': warning(({ code }: { code: string }) => ({
    message: `"$\${" is a literal "\${", so ${shorten(code)} is not evaluated`,
    help: `for a dollar sign and then the value, write \${ '$' }\${ ${shorten(code)} }`,
  })),
  'probable-expression': warning(({ text }: { text: string }) => ({
    message: `${quote(text)} is taken as text, and is not evaluated`,
    help: `to read the value, write \${ ${shorten(text.replace(/^[${\s]+|[}\s]+$/g, ''))} }; to keep the text, \${ '…' }`,
  })),
};
