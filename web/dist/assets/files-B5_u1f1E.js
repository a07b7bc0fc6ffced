import{bt as e}from"./index-Bt_QG-Xr.js";var t=`workflow.yaml`,n=`invariants.yaml`,r=e=>`workflows/${e}/`,i=e=>/^tests\/.*\.test\.ya?ml$/.test(e),a=(t,n)=>[t>0&&e(t,`error`),n>0&&e(n,`warning`)].filter(Boolean).join(`, `),o=e=>`title: ${/^[a-z][\w ]* [\w ]+$/i.test(e)?e:JSON.stringify(e)}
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
`,s={prose:{label:`WORKFLOW.md`,about:`Prose that the agent reads in every state.`,nameFor:()=>`WORKFLOW.md`,text:``},invariants:{label:`Invariants`,about:`Rules that hold on every path, however the workflow is edited.`,nameFor:()=>n,text:`- { tool: remove_file, never: true }
`},hook:{label:`Hook`,about:`A check on the way into or out of a state. Name it in the state’s before or after.`,nameFor:e=>`hooks/${e}.js`,text:`// Return ok(), veto(reason), or in an after hook correct(reason).
export default ({ variables, messages, toolCalls, tools }) => ok();
`},script:{label:`Script`,about:`What a code state runs.`,nameFor:e=>`scripts/${e}.js`,text:`export default async ({ variables, tools }) => {
  // Choose a transition: await tools.archmaxAdvance({ to: "next", reason: "Why." });
};
`},case:{label:`Case`,about:`A conversation with the workflow, and what should be true along the way.`,nameFor:e=>`tests/${e}.test.yaml`,text:`title: It answers
description: A greeting is answered, and the turn completes.
steps:
  - send: Hello
  - succeeded: true
`}};function c(e){return i(e)?`Cases`:e.startsWith(`hooks/`)?`Hooks`:e.startsWith(`scripts/`)?`Scripts`:e.includes(`/`)?`Other files`:`Workflow`}export{i as a,a as c,n as i,r as n,o,c as r,t as s,s as t};