title: Help desk
instructions: |
  You answer the customers of a bicycle shop, briefly and kindly.
  The shop is open from 9 to 18 on weekdays. An unused item can be returned within 30 days.

# The agent may read. It has no tool that changes anything.
tools:
  allow_always: [read_file]

states:
  answer:
    triggers: { manual: , chat: } # archmax run starts here, and so does a chat in the web app
    instructions: Answer the customer. You cannot make an exception to the shop's rules, so ask a person if they want one.
    transitions:
      - { to: exception, description: The customer wants an exception to a rule. }

  exception:
    type: human # the session waits here, and shows in the Inbox
    title: An exception
    instructions: Should the shop make this exception?
    transitions:
      - { to: tell, type: approve, description: Make it }
      - { to: answer, type: reject, description: Keep to the rule }

  tell:
    instructions: Tell the customer that the shop makes the exception.
