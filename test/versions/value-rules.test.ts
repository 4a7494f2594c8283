import { describe } from 'vitest';
import { accepts, refuses, workflow } from './verdicts.js';

describe('calls of one activity', () => {
  const paying = (...values: string[]) => workflow(values.map((value) => `{ call: pay, with: ${value} }`));
  /** Replaces each `with`, all at once. */
  const giving = (from: string[], ...to: string[]) => [paying(...from), paying(...to)];

  const words = ['seller', 'courier', 'bank'];
  refuses(paying(...words), [
    ['"with" of step "pay" is now that of step "pay#2"', ...giving(words, 'courier', 'seller', 'bank')],
    ['"with" of step "pay#3" is now that of step "pay"', ...giving(words, 'courier', 'bank', 'seller')],
    ['"with" of step "pay" is now that of step "pay#3"', ...giving(words, `"\${ ('bank') }"`, 'courier', 'bank')],
    ['"with" of step "pay" is now like that of step "pay#2"', ...giving(words, 'the courier', 'the seller', 'bank')],
  ]);
  accepts(paying(...words), [
    ['each mended', ...giving(words, 'the seller', 'the courier', 'the bank')],
    ['each replaced', ...giving(words, 'shop', 'driver', 'lender')],
    [
      'one like another under a patch',
      ...giving(words, `"\${ patched('new') ? 'bank' : 'seller' }"`, 'courier', 'bank'),
    ],
  ]);

  const maps = ['{ to: "${ input.seller }", cents: 90 }', '{ to: "${ input.courier }", cents: 10 }'];
  const to = (who: string, rest: string) => `{ to: "\${ input.${who} }", ${rest} }`;
  refuses(paying(...maps), [
    ['is now that of', ...giving(maps, '"${ { cents: 10, to: input[\'courier\'] } }"', to('seller', 'cents: 90'))],
    ['is now like that of', ...giving(maps, to('courier', 'cents: 11'), to('seller', 'cents: 89'))],
    [
      'is now like that of',
      ...giving(maps, to('courier.trim()', 'cents: 10, v: 2'), to('seller.trim()', 'cents: 90, v: 2')),
    ],
  ]);
  accepts(paying(...maps), [
    ['a field added to both', ...giving(maps, to('seller', 'cents: 90, v: 2'), to('courier', 'cents: 10, v: 2'))],
    ['both amounts changed', ...giving(maps, to('seller', 'cents: 85'), to('courier', 'cents: 15'))],
    ['both expressions mended', ...giving(maps, to('seller.trim()', 'cents: 90'), to('courier.trim()', 'cents: 10'))],
    ['an amount of the other, in one alone', ...giving(maps, to('seller', 'cents: 10'), to('courier', 'cents: 10'))],
  ]);

  const flagged = ['{ to: a }', '{ to: a, refund: true }'];
  refuses(paying(...flagged), [
    ['is now like that of', ...giving(flagged, '{ to: a, refund: true, v: 2 }', '{ to: a, v: 2 }')],
  ]);
  accepts(paying(...flagged), [
    [
      'a field of one given to both',
      ...giving(flagged, '{ to: a, refund: true, v: 2 }', '{ to: a, refund: true, v: 3 }'),
    ],
  ]);

  const texts = ['Your order has shipped', 'Sorry we cancelled it'];
  accepts(paying(...texts), [
    ['texts that come to share words', ...giving(texts, 'Sorry we took so long', 'Sorry we had to cancel it')],
  ]);
  const subjects = ['{ subject: Order received }', '{ subject: Your parcel has left }'];
  const titled = (...titles: string[]) => giving(subjects, ...titles.map((title) => `{ subject: ${title} }`));
  accepts(paying(...subjects), [
    ['subjects that trade a word', ...titled('Your order has arrived with us', 'Order shipped')],
    ['subjects written anew', ...titled('Your purchase is here', 'Order shipped')],
  ]);
  refuses(paying(...subjects), [['is now like that of', ...titled('The parcel has left us', 'We received the order')]]);

  const mails = (one: string, other: string) => [`{ text: welcome, level: ${one} }`, `{ text: bye, level: ${other} }`];
  accepts(paying(...mails('1', '2')), [['small numbers raised', ...giving(mails('1', '2'), ...mails('2', '3'))]]);
  accepts(paying(...mails('false', 'true')), [
    ['flags turned over', ...giving(mails('false', 'true'), ...mails('true', 'false'))],
  ]);
  refuses(paying(...mails('90', '10')), [['is now like that of', ...giving(mails('90', '10'), ...mails('10', '90'))]]);
  const parts = ['{ part: 1 }', '{ part: 2 }'];
  refuses(paying(...parts), [['is now like that of', ...giving(parts, '{ part: 2, v: x }', '{ part: 1, v: x }')]]);

  describe('whose with changes its shape', () => {
    const [seller, courier] = ['"${ input.seller }"', '"${ input.courier }"'];
    const [there, back] = [`{ from: ${seller}, to: ${courier} }`, `{ from: ${courier}, to: ${seller} }`];
    for (const [from, first, second] of [
      [[seller, courier], `{ to: ${seller} }`, `{ to: ${courier} }`],
      [maps, `[${seller}, 90]`, `[${courier}, 10]`],
      [['seller', 'courier'], '{ note: For the seller }', '{ note: For the courier }'],
      [[there, back], `{ transfer: ${there} }`, `{ transfer: ${back} }`],
    ] as [string[], string, string][]) {
      accepts(paying(...from), [[`${first} in its place`, ...giving(from, first, second)]]);
      refuses(paying(...from), [['is now like that of', ...giving(from, second, first)]]);
    }
  });
  accepts(paying('a', 'a'), [['one of two alike', ...giving(['a', 'a'], 'a', 'b')]]);

  const nested = workflow([
    'let: { a: "${ input.seller }", b: "${ input.courier }" }',
    '{ id: one, call: ping, compensate: [{ id: two, call: pay, with: "${ a }" }] }',
    'parallel: { x: [{ id: three, call: pay, with: "${ b }" }] }',
  ]);
  const renamed = ['{ a: ', '{ c: ', ', b: ', ', d: '];
  refuses(nested, [
    ['"with" of step "two" is now that of step "three"', ...renamed, '${ a }', '${ d }', '${ b }', '${ c }'],
    [
      '"with" of step "two" is now that of step "three"',
      '{ a: "${ input.seller }", b:',
      '{ b: "${ input.seller }", a:',
    ],
  ]);
  accepts(nested, [['their variables renamed', ...renamed, '${ a }', '${ c }', '${ b }', '${ d }']]);
});

describe('runs of one child', () => {
  const steps = ['{ run: C, instanceId: x }', '{ run: C, instanceId: y }', 'run: C'];
  const running = `${workflow(steps)}---\nworkflow: C\nsteps: [sleep: 1s]\n`;
  refuses(running, [
    ['"instanceId" of step "C" is now that of step "C#2"', 'Id: y', 'Id: z', 'Id: x', 'Id: y', 'Id: z', 'Id: x'],
  ]);
  accepts(running, [
    ['new ids', 'Id: x', 'Id: x-2', 'Id: y', 'Id: y-2'],
    ['an id removed', ', instanceId: x', ''],
  ]);
});

describe('a condition before a new patch', () => {
  const guarded = (condition: string) => ['- call: ping', `- { if: "${condition}", sleep: 1s }\n  - call: ping`];
  const evaluated = 'would evaluate the condition of step "new/sleep", which can throw or draw';
  const state = 'state: { plain: { type: number, initial: 0 }, computed: { type: number, initial: "${ input.n }" } }';
  const plain = workflow(['call: ping'], state);
  accepts(plain, [
    ['one that reads fields', ...guarded("input.n > state.plain && patched('new')")],
    [
      'one with total calls',
      ...guarded("input.list.some((x) => x.startsWith('a')) && Math.abs(1) > 0 && patched('new')"),
    ],
    ['any after the patch', ...guarded("patched('new') && JSON.parse(input.seller) === random()")],
  ]);
  refuses(plain, [
    [evaluated, ...guarded("JSON.parse(input.seller) === 1 && patched('new')")],
    [evaluated, ...guarded("range(input.n).length > 1 && patched('new')")],
    [evaluated, ...guarded("input.list.some((x) => x.repeat(input.n) === '') && patched('new')")],
    [evaluated, ...guarded("random() > 0.5 && patched('new')")],
    [evaluated, ...guarded("input.list[0]!.length > 1 && patched('new')")],
    [evaluated, ...guarded("state.computed > 1 && patched('new')")],
    [evaluated, ...guarded("!(random() > 0.5 || !patched('new'))")],
  ]);
  refuses(workflow(['let: { first: "${ input.list[0]! }" }', 'call: ping']), [
    [evaluated, ...guarded("first.length > 1 && patched('new')")],
  ]);

  const valued = workflow(['let: { n: "${ input.n }", big: "${ input.n > 1 }" }', 'waitUntil: big']);
  const number = (code: string) => ['"${ input.n }"', `"\${ ${code} }"`];
  accepts(valued, [
    ['a choice', ...number("input.n > 1 && patched('new') ? 2 : input.n")],
    ['a boolean value', 'input.n > 1', "input.n > 1 || patched('new')"],
    ['a condition', 'waitUntil: big', "waitUntil: big || patched('new')"],
  ]);
  refuses(valued, [
    ['"n" in step "let" changed', ...number("input.n || patched('new')")],
    ['"n" in step "let" changed', ...number("input.n && !patched('new')")],
    ['"n" in step "let" changed', ...number("random() > 0.5 && patched('new') ? 2 : input.n")],
  ]);
});

describe('the order of keys', () => {
  const child = '---\nworkflow: C\ninput: unknown\nevents: { E: unknown }\nsteps: [wait: E]\n';
  const swap = (a: string, b: string) => [`a: ${a}, b: ${b}`, `b: ${b}, a: ${a}`];
  const draw = '"${ uuid() }"';
  for (const [key, step] of [
    ['data', '{ fail: x, error: Bad, data: MAP }'],
    ['return', 'return: MAP'],
    ['with', '{ run: C, with: MAP }'],
    ['with', '{ send: E, workflow: C, to: c, with: MAP }'],
    ['continueAsNew', 'continueAsNew: MAP'],
  ] as const) {
    describe(step, () => {
      const holding = (a: string, b: string, first: string) =>
        `workflow: W\ninput: unknown\noutput: unknown\nerrors: { Bad: unknown }\nsteps:\n  - ${first}\n` +
        `  - ${step.replace('MAP', `{ a: ${a}, b: ${b} }`)}\n  - return: 0\n${child}`;
      const changed = `"${key}" of step`;
      accepts(holding('1', draw, 'log: ${ JSON.stringify(input) }'), [['one that nothing sees', ...swap('1', draw)]]);
      refuses(holding('1', '2', "waitUntil: JSON.stringify(input) !== ''"), [[changed, ...swap('1', '2')]]);
      refuses(holding(draw, draw, 'log: x'), [[changed, ...swap(draw, draw)]]);
    });
  }
  const [one, other] = [`"\${ patched('one') }"`, `"\${ patched('other') }"`];
  refuses(workflow([`let: { m: { a: ${one}, b: ${other} } }`]), [['"m" in step "let" changed', ...swap(one, other)]]);
});

describe('state', () => {
  const [a, b] = [
    '  a: { type: unknown, initial: "${ uuid() }" }\n',
    '  b: { type: unknown, initial: "${ uuid() }" }\n',
  ];
  const reading = (step: string) => workflow([step], `state:\n${a}${b}`);
  const added = [b, `${b}  c: { type: number, initial: 0 }\n`];
  for (const step of ['waitUntil: state.a === state["b"]', '{ call: pay, with: "${ state }" }']) {
    accepts(reading(step), [
      [`a field added, with ${step}`, ...added],
      [`fields reordered, with ${step}`, a + b, b + a],
    ]);
  }
  for (const code of [
    'JSON.stringify(state)',
    'Object.keys(state)',
    '{ ...state }',
    "'c' in state",
    'state[input.seller]',
    'state',
  ]) {
    describe(code, () => {
      refuses(reading(`let: { x: "\${ ${code} }" }`), [
        ['"state.c" was added, and a released expression reads "state" whole', ...added],
        ['"state.b" moved', a + b, b + a],
      ]);
    });
  }
  refuses(reading('waitUntil: "(state as { c?: number }).c === 0"'), [['reads it through a cast', ...added]]);
  const asking = (name: string, patch: string) =>
    `  ${name}: { type: boolean, initial: "\${ patched('${patch}') }" }\n`;
  const [x, y] = [asking('x', 'one'), asking('y', 'other')];
  const patched = workflow(['call: ping'], `state:\n${x}${y}`);
  accepts(patched, [['a field that asks for a new patch', x, asking('z', 'new') + x]]);
  refuses(patched, [
    ['"state.z" was added, and asks for a released patch', x, asking('z', 'other') + x],
    ['"state.y" moved', x + y, y + x],
  ]);
});
