// The editor's work on text, which needs no browser.
import { expect, test } from '@playwright/test'
import { isDeepStrictEqual } from 'node:util'
import { parse, stringify } from 'yaml'
import { merge } from '../src/editor/source/merge'
import { asWritten, plain } from '../src/editor/source/text'
import { renameDecision } from '../src/editor/yaml/expressions'
import { renameMentions } from '../src/editor/yaml/mentions'
import { patch } from '../src/editor/yaml/patch'
import type { Value } from '../src/editor/yaml/render'
import { addState, appendInState, deleteState, forgetPositions, moveState, renameState, setAt, setInState } from '../src/editor/yaml/states'

const styles = `# c1
title: Styles
states:
  # c2
  block: # c3
    title: One # c4
    instructions: | # c5
        Two lines,
        deep down.
    transitions:
    - to: flow # c6
      description: "Quoted"
    # c7
    - description: >
        Folded
      to: empty
    on_error: flow

  flow: { instructions: Short., transitions: [{ to: block }], triggers: { manual: } } # c8

  empty: # c9

  spread: {
    title: Many lines, # c10
    tools: { allow: [] },
  }

  last:
    tools:
      allow:
        - ls # c11
        - { tool: write_file, paths: a }`

const texts = [
  'plain',
  'a: b',
  'x, y',
  "it's",
  '# no',
  'a #b',
  'true',
  '12',
  '- a',
  '[a',
  '"q"',
  '*a',
  'two\nlines',
  'two\n\n  lines\n',
  ' lead\nx',
  'a\tb',
  '😀',
  '${{a}}',
  'a:',
  '---',
  '? a',
  '~',
]

function seeded(seed: number) {
  const below = (n: number) => (seed = (seed * 48271) % 2147483647) % n
  return { below, pick: <T>(from: T[]) => from[below(from.length)] as T }
}

interface State {
  title?: string
  instructions?: string
  on_error?: string
  transitions?: { to: string; description?: string }[]
  tools?: { allow?: unknown[] }
}
type States = Record<string, State>

function statesOf(text: string) {
  const { states } = parse(text) as { states: Record<string, State | null> }
  return Object.fromEntries(Object.entries(states).map(([slug, state]) => [slug, state ?? {}]))
}

function reroute(states: States, from: string, to?: string) {
  for (const state of Object.values(states)) {
    if (state.on_error === from) state.on_error = to
    const transitions = state.transitions?.flatMap((t) => (t.to !== from ? t : to ? { ...t, to } : []))
    state.transitions = transitions?.length ? transitions : undefined
  }
}

test('random form edits mean what they should, and keep the comments', () => {
  for (let seed = 1; seed <= 20; seed++) {
    const { below, pick } = seeded(seed * 7919)
    let text = styles + pick(['', '\n'])
    for (let step = 0; step < 25; step++) {
      let states = statesOf(text)
      const [slug, other, fresh, value] = [pick(Object.keys(states)), pick(Object.keys(states)), pick([`s${step}`, `${step}`]), pick(texts)]
      const [state = {}, key] = [states[slug], pick(['title', 'instructions'] as const)]
      const index = below(state.transitions?.length ?? 1)
      const keeping = [
        () => ((state[key] = value), setInState(slug, [key], value)),
        () => ((state.transitions ??= []).push({ to: other }), appendInState(slug, ['transitions'], { to: other })),
        () => (((state.tools ??= {}).allow ??= []).push(value), appendInState(slug, ['tools', 'allow'], value)),
        () => ((states[fresh] = {}), addState(fresh, 'agent')),
        () => moveState(slug, step, -step),
        () => {
          reroute(states, slug, fresh)
          states = Object.fromEntries(Object.entries(states).map(([name, each]) => [name === slug ? fresh : name, each]))
          return renameState(slug, fresh)
        },
        () => {
          const transition = state.transitions?.[index]
          if (!transition) return forgetPositions
          transition.description = value
          return setInState(slug, ['transitions', index, 'description'], value)
        },
      ]
      const removing = [
        () => ((state[key] = undefined), setInState(slug, [key])),
        () => {
          delete state.transitions?.[index]?.description
          return setInState(slug, ['transitions', index, 'description'])
        },
        () => {
          if (slug === other) return forgetPositions
          reroute(states, slug)
          states = Object.fromEntries(Object.entries(states).filter(([name]) => name !== slug))
          return deleteState(slug)
        },
      ]
      const edit = pick([...keeping, ...removing])
      const [before, where] = [text, `seed ${seed}, step ${step}, state ${slug}, from:\n${text}`]
      text = edit()(text)
      const wanted: unknown = JSON.parse(JSON.stringify(states))
      if (!isDeepStrictEqual(statesOf(text), wanted)) expect(statesOf(text), where).toEqual(wanted)
      if (keeping.includes(edit)) expect(text.match(/# c\d+/g), where).toEqual(before.match(/# c\d+/g))
    }
  }
})

test('an edit touches only its own lines', () => {
  expect(setInState('block', ['instructions'], 'New\ntext\n')(styles)).toBe(
    styles.replace('Two lines,\n        deep down.', 'New\n        text'),
  )
  expect(setInState('block', ['title'], 'a\nb')(styles)).toBe(styles.replace('One # c4', '|- # c4\n      a\n      b'))
  expect(renameState('flow', 'run')(styles)).toBe(styles.replaceAll('flow', 'run'))
  expect(deleteState('spread')(styles)).toBe(styles.replace(/ {2}spread[^]*\n\n/, ''))
  expect(addState('new', 'human')(styles)).toBe(`${styles}\n\n  new:\n    type: human`)
  expect(forgetPositions(moveState('flow', 1.2, 3)(`${styles}\n`))).toBe(`${styles}\n`)
})

test('a patch gives any value, from any other and in either style', () => {
  const { below, pick } = seeded(7919)
  const valueOf = (depth: number): Value => {
    const items = () => Array.from({ length: below(4) }, () => valueOf(depth - 1))
    const kind = depth > 0 ? below(3) : 0
    if (kind === 0) return pick<Value>([...texts, 1, true])
    return kind === 1 ? items() : Object.fromEntries(items().map((item) => [pick(['a', 'b', 'c']), item]))
  }
  for (let round = 0; round < 400; round++) {
    const [old, wanted] = [valueOf(3), valueOf(3)]
    const text = stringify({ before: 1, value: old, after: 2 }, { collectionStyle: pick(['block', 'flow'] as const), lineWidth: 0 })
    const [patched, whole] = [parse(patch(text, ['value'], wanted)) as unknown, { before: 1, value: wanted, after: 2 }]
    if (!isDeepStrictEqual(patched, whole)) expect(patched, text).toEqual(whole)
  }
})

test('a patch leaves what is the same as it was written', () => {
  const text = 'when:\n  - "a" # first\n  - b # second\n  - that: c # third\n    else: No.\n'
  expect(patch(text, ['when'], ['a', { that: 'c', else: 'Never.' }])).toBe(text.replace('  - b # second\n', '').replace('No.', 'Never.'))
})

test('a workflow that loses its last grant does not get the default tools', () => {
  for (const tools of ['tools: { allow_always: [ls] }', 'tools:\n  allow_always:\n    - ls']) {
    expect(parse(setAt(['tools', 'allow_always', 0])(`${tools}\nstates: {}\n`))).toEqual({ tools: { allow_always: [] }, states: {} })
  }
})

test('a rename follows every way to look up a decision, and nothing else', () => {
  const lookups = [
    ['decisions.boss.edge', 'decisions.chief.edge', "decisions['the-chief'].edge"],
    ['ok ?decisions .boss : 1', 'ok ?decisions.chief : 1', "ok ?decisions['the-chief'] : 1"],
    ['decisions.?boss.hasValue()', 'decisions.?chief.hasValue()', "decisions[?'the-chief'].hasValue()"],
    ['decisions[?"boss"]', 'decisions[?"chief"]', 'decisions[?"the-chief"]'],
    ['!has(decisions.boss)', '!has(decisions.chief)', "!('the-chief' in decisions)"],
    ['has(decisions.boss.by)', 'has(decisions.chief.by)', "has(decisions['the-chief'].by)"],
    ["'boss' in decisions", "'chief' in decisions", "'the-chief' in decisions"],
  ]
  for (const [written = '', ...wanted] of lookups) {
    expect(['chief', 'the-chief'].map((name) => renameDecision(written, 'boss', name))).toEqual(wanted)
  }
  const others = String.raw`args.decisions.boss + vars.?decisions['boss'] + decisions.bossy + 'it\'s decisions.boss' + ('boss' in decisions.x.by) // decisions.boss`
  expect(renameDecision(others, 'boss', 'chief')).toBe(others)
})

test('a rename reaches the expressions of a workflow and of its invariants, but no other text', () => {
  const workflow = `tools:
  forbid_always: [{ tool: a, args: { when: decisions.boss }, when: &decided has(decisions.@) }]
states:
  @: { type: human, instructions: See decisions.boss. }
  pay:
    tools:
      allow:
        - tool: b
          when: [*decided, { that: has(decisions.@), else: Not decisions.boss }]
          ask:
            when: { that: has(decisions.@) }
    transitions:
      - to: @
        when: decisions.@.edge == 'refine' # again
`
  const invariants = `- { tool: a, when: has(decisions.@), require: [has(decisions.@)] }
- { tool: b, limit: { sum: decisions.@.fields.amount, by: size(decisions.@.by), max: 1, per: day } }
`
  expect(renameState('boss', 'chief')(workflow.replaceAll('@', 'boss'))).toBe(workflow.replaceAll('@', 'chief'))
  expect(renameMentions(invariants.replaceAll('@', 'boss'), 'boss', 'chief')).toBe(invariants.replaceAll('@', 'chief'))
})

test('what an alias shares is left to the text', () => {
  expect(() => setInState('b', ['title'], 'B')('states:\n  a: &same { title: A }\n  b: *same\n')).toThrow('alias *same')
  expect(() => deleteState('a')('states:\n  a: &same { title: A }\n  b: *same\n')).toThrow('Make it in the YAML')
})

test('each line keeps its end, and the file its byte order mark', () => {
  const raw = '\uFEFFa\r\nb\nc\r\nb\r\nlast'
  expect(asWritten(plain(raw), raw)).toBe(raw)
  expect(asWritten(plain(raw).replace('c\n', 'new\nc\n'), raw)).toBe(raw.replace('c\r', 'new\r\nc\r'))
})

test('a merge keeps both sides, or names the clash', () => {
  for (let seed = 1; seed <= 200; seed++) {
    const { pick } = seeded(seed * 7919)
    const rows = Array.from({ length: 12 }, (_, i) => {
      const [line, changed, side] = [`${i}\n`, pick(['', `${i}a\n`, `${i}\n${i}b\n`]), pick(['mine', 'theirs', 'both', 'none'])]
      const by = (...sides: string[]) => `${sides.includes(side) ? changed : line}gap ${i}\nmore ${i}\n`
      return [by(), by('mine', 'both'), by('theirs', 'both'), by('mine', 'theirs', 'both')]
    })
    const [base = '', mine = '', theirs = '', all] = [0, 1, 2, 3].map((column) => rows.map((row) => row[column]).join(''))
    expect(merge(base, mine, theirs)).toEqual({ mine: all, theirs: all, clashes: [] })
  }
  expect(merge('a\nb\nc\nd\n', 'A\nb\nc\nd\n', 'α\nb\nc\nD\n')).toEqual({
    mine: 'A\nb\nc\nD\n',
    theirs: 'α\nb\nc\nD\n',
    clashes: [{ mine: 'A\n', theirs: 'α\n' }],
  })
})
