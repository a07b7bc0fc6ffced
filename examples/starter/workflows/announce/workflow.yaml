title: Write an announcement
instructions: You write short, plain announcements for the staff notice board.

# The agent may read anywhere. Every other tool is blocked until a state allows it.
tools:
  allow_always: [read_file]

states:
  draft:
    triggers: { manual: } # archmax run starts here
    instructions: Write the announcement to draft.md. If the reviewer has left a comment, follow it.
    tools:
      allow: [{ tool: write_file, paths: draft.md }]
    transitions:
      - { to: review, description: The draft is written. }

  review:
    type: human # the session stops here until archmax decide
    title: The draft
    instructions: Is it ready to post?
    evidence: [draft.md]
    transitions:
      - { to: post, type: approve, description: Post it }
      - { to: draft, type: refine, description: Have it rewritten }

  post: # no transitions, so the turn ends here
    instructions: Copy the draft to posted/announcement.md, and say that you have.
    tools:
      allow: [{ tool: copy_file, args: { source: draft.md, destination: posted/announcement.md } }]
