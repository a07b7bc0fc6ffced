# What the scripted model says, whatever it is asked to announce. The first reply whose conditions hold is used.
replies:
  - state: draft
    after: [user, decision]
    call:
      - write_file: { file_path: draft.md, content: "The office is closed on Friday. We open again on Monday.\n" }
      - archmax_advance: { to: review, reason: The draft is written, message: I have written a draft for you to review. }

  - purpose: reply
    say: The draft is in draft.md, and the decision is yours.

  - state: post
    after: decision
    call:
      - copy_file: { source: draft.md, destination: posted/announcement.md }

  - state: post
    say: The announcement is posted.
