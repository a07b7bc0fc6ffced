import { count } from '../ui'

export const specFile = 'workflow.yaml'

export const invariantsFile = 'invariants.yaml'

export const folderOf = (slug: string) => `workflows/${slug}/`

export const isCase = (name: string) => /^tests\/.*\.test\.ya?ml$/.test(name)

export const tally = (errors: number, warnings: number) =>
  [errors > 0 && count(errors, 'error'), warnings > 0 && count(warnings, 'warning')].filter(Boolean).join(', ')

export const newWorkflow = (title: string) => `title: ${/^[a-z][\w ]* [\w ]+$/i.test(title) ? title : JSON.stringify(title)}
instructions: You are a careful colleague. Keep your answers short.

# Every state may read files. Give any other tool to the state that needs it.
tools:
  allow_always: [ls, read_file, glob, grep]
mounts:
  allow_always: []

states:
  start:
    triggers: { manual: , chat: }
    instructions: Find out what the person needs.
    transitions:
      - { to: done, description: You know what they need. }

  done:
    instructions: Answer them.
`

/** What a workflow's folder can hold. */
export const fileKinds = {
  prose: {
    label: 'WORKFLOW.md',
    about: 'Prose that the agent reads in every state.',
    nameFor: () => 'WORKFLOW.md',
    text: '',
  },
  invariants: {
    label: 'Invariants',
    about: 'Rules that hold on every path, however the workflow is edited.',
    nameFor: () => invariantsFile,
    text: '- { tool: remove_file, never: true }\n',
  },
  hook: {
    label: 'Hook',
    about: 'A check on the way into or out of a state. Name it in the state’s before or after.',
    nameFor: (slug: string) => `hooks/${slug}.js`,
    text: `// Return ok(), veto(reason), or in an after hook correct(reason).
export default ({ variables, messages, toolCalls, tools }) => ok();
`,
  },
  script: {
    label: 'Script',
    about: 'What a code state runs.',
    nameFor: (slug: string) => `scripts/${slug}.js`,
    text: `export default async ({ variables, tools }) => {
  // Choose a transition: await tools.archmaxAdvance({ to: "next", reason: "Why." });
};
`,
  },
  case: {
    label: 'Case',
    about: 'A conversation with the workflow, and what should be true along the way.',
    nameFor: (slug: string) => `tests/${slug}.test.yaml`,
    text: `title: It answers
description: A greeting is answered, and the turn completes.
steps:
  - send: Hello
  - succeeded: true
`,
  },
}

export type FileKind = keyof typeof fileKinds

export function groupOf(name: string) {
  if (isCase(name)) return 'Cases'
  if (name.startsWith('hooks/')) return 'Hooks'
  if (name.startsWith('scripts/')) return 'Scripts'
  return name.includes('/') ? 'Other files' : 'Workflow'
}
