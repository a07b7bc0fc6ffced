# What the scripted model says. It looks only for the word "refund". The first reply whose conditions hold is used.
replies:
  - after: user
    matching: (?i)refund
    call:
      - archmax_advance: { to: staff, reason: The customer wants a refund, message: I have asked our staff about a refund. }

  - purpose: reply
    say: Our staff have not answered yet.

  - after: [user, decision]
    call:
      - write_file: { file_path: scratchpad/summary.txt, content: "Your case is recorded. Keep the item until you hear from us.\n" }
      - archmax_set_variables: { variables: { summary: scratchpad/summary.txt } }

  - say: I am sorry about that. I have recorded your case, and you can download a summary below. Write to <help@example.com> if anything is missing.
