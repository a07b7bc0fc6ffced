replies:
  - state: draft
    call:
      - archmax_set_variables: { variables: { day: Friday } }
      - archmax_advance: { to: review, reason: Chosen }
  - { purpose: reply, say: It waits for a decision. }
  - after: decision
    call:
      - write_file: { file_path: board/first.md, content: "Open on ${{day}}" }
      - write_file: { file_path: board/second.md, content: "Closed on ${{day}}" }
  - say: Posted.
