# What the scripted model says. The first reply whose conditions hold is used.
replies:
  - purpose: reply
    say: A colleague is looking at it.

  - state: answer
    after: user
    matching: (?i)return|exception
    call:
      - archmax_advance: { to: exception, reason: It is past the 30 days, message: That is past our 30 days. I have asked a colleague. }

  - state: answer
    after: decision
    say: I am sorry, but we have to keep to the 30 days.

  - state: answer
    say: We are open from 9 to 18 on weekdays.

  - state: tell
    say: Good news. You can bring it back.
