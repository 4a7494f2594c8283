import { expect, test } from 'vitest';
import { controlStatementIn } from '../../runtime/stores/postgres/activities/control-statements.js';

test.each([
  ['commit', 'COMMIT'],
  ['COMMIT AND CHAIN', 'COMMIT'],
  ['  End;', 'END'],
  ['abort', 'ABORT'],
  ['begin isolation level serializable', 'BEGIN'],
  ['start /* now */ transaction', 'START TRANSACTION'],
  ['ROLLBACK WORK', 'ROLLBACK'],
  ["prepare transaction 'a'", 'PREPARE TRANSACTION'],
  ["select 'a\\'; commit; --'", 'COMMIT'],
  ["select date'2020\\';commit", 'COMMIT'],
  ["select e'a\\\\'; commit", 'COMMIT'],
  ['select 1 as a$b$; commit; select $b$', 'COMMIT'],
  ["select 1 -- it's\n; commit", 'COMMIT'],
  ["/* a /* it's */ b */ commit", 'COMMIT'],
  ['select $1, "a\'" from t; rollback', 'ROLLBACK'],
])('%j is refused', (sql, name) => {
  expect(controlStatementIn(sql)).toBe(name);
});

test.each([
  'rollback to a',
  'ROLLBACK TRANSACTION TO SAVEPOINT "a"',
  'savepoint a; release a; set transaction read write',
  'prepare transactions as select 1',
  'select case when a then 1 end from commits',
  "select 'it''s; commit'",
  "select E'\\'; commit'",
  "select E'a''\\'; commit'",
  'select "a; commit"',
  'do $$ begin perform 1; end $$',
  'do $a$ begin perform $$; end $a$',
  '/* /* */ ; commit */ select 1 -- ; commit',
])('%j is let through', (sql) => {
  expect(controlStatementIn(sql)).toBeUndefined();
});

test('a statement is found after a very long string', () => {
  expect(controlStatementIn(`select e'${'a\\n'.repeat(1_000_000)}'; commit`)).toBe('COMMIT');
});
