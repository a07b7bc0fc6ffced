title: Berth requests
instructions: Give times in UTC.
disabled: null
originalSlug: moorings
runtime: { engine: archmax-harness }
budget: { maxModelCalls: 30, maxConcurrentSessions: 4 }
settings:
  model: quick
  timeoutMs: 1000
  memoryLimitBytes: 1000000
  maxPtcCalls: null
  maxResultChars: 100
  prompt_cache: { enabled: false, ttl: 1h }
tests:
  maxConcurrency: 1
  caseTimeoutMs: 5000
  judge: { model: strict, modelOptions: { temperature: 0, maxTokens: 200 } }
tools: { allow_always: [ls], forbid_always: [{ tool: remove_file }] }
skills: { allow_always: [tides], forbid_always: [customs] }
mounts: { allow_always: [fees], forbid_always: [crew] }
extensions: { hooks: [tide] }
metadata: { zoom: 2 }
facts:
  berths: { from: [reserve, survey], key: args.berth, value: result.depth, outdatedBy: dredge, maxAge: 90m }
  ship: { from: identify, once: true }
states:
  request:
    title: Request
    summary: Takes the call.
    instructions: Find a berth.
    triggers:
      radio:
        session: call.sign
        message: call.text
        connection: vhf
        description: A ship calls.
        requires: [call, { name: draught, type: number, description: In metres., minimum: .5 }]
        returns: [berth]
        cron: 0 * * * *
      manual: { message: false }
    requires: [berth]
    locks: [berth]
    on_error: done
    model: careful
    budget: { maxTurns: 4, maxParks: 2, timeoutMs: 9000 }
    tools:
      allow: [{ tool: reserve, args: { ship.sign: [pilot-*, "${{call.sign}}"] }, paths: plans/**, connection: port, source: catalogue }]
      forbid: [grep]
    skills: { allow: [charts], forbid: [tides] }
    mounts: { allow: [{ mount: quay/logs, access: read_write }], forbid: [fees] }
    before: { tide: high }
    after:
      - { script: hooks/depth.js, max_iterations: 2 }
      - rubric: { instructions: A berth is named., max_iterations: 1, model: strict, metadata: { note: new } }
    transitions: [{ to: fits, description: A berth is chosen. }]
    metadata: { x: 10 }
  fits: { type: code, script: scripts/fits.mjs, transitions: [{ to: review }] }
  review: { type: grader, instructions: Is the plan safe?, transitions: [{ to: master }] }
  master:
    type: human
    instructions: May the ship come in?
    evidence: [scratchpad/plan.md]
    approvers: [harbour master]
    fields: [{ name: fee, type: number, maximum: 900 }]
    quorum: 2
    notBy: [requester]
    timeout: { after: 1h, to: tow }
    transitions: [{ to: done, type: approve, description: Allow }]
  tow:
    instructions: Order a tug.
    tools:
      allow:
        - tool: order_tug
          when: [args.tugs > 0, { that: args.ship == facts.ship, else: That is another ship. }]
          ask: { when: args.tugs > 2, approvers: [pilots], quorum: 2, notBy: master, timeout: { after: 2d } }
    transitions: [{ to: done, description: A tug is ordered., when: "facts.berths[vars.berth] > vars.draught" }]
  done:
