# Model-labelled. The answer must hold each of `facts`, and `link` to that message of messages.yaml.
tuning:
  decision:
    request: Where did we decide to hold the spring offsite?
    facts: [Tartu]
    link: https://chat.example.com/planning/103
  overruled:
    request: Which branch did we settle on for the Kestrel release?
    facts: [cobalt]
    link: https://chat.example.com/planning/102
  in-a-reply:
    request: The nightly export has a checksum mismatch. What fixed it last time?
    facts: [ferryman]
    link: https://chat.example.com/ops/202
  by-author:
    request: Which newsletter vendor did Lena say she would pick? Only hers, please.
    facts: [Postfern]
    wrong: [Quillbox]
    link: https://chat.example.com/planning/105
  similar:
    request: Somebody here once gave the port of our staging database. What was it?
    facts: ["6543"]
    wrong: ["7812"]
    link: https://chat.example.com/ops/203
  help-channel:
    cause: channel
    request: What is our guest wifi network called?
    facts: [Heronsgate]
    link: https://chat.example.com/office/301
held-out:
  owner:
    request: Who on our team owns the billing migration?
    facts: [Priya]
    link: https://chat.example.com/planning/104
  earlier-case:
    request: We have disk pressure on the build host again. What did we do about it before?
    facts: [larder]
    link: https://chat.example.com/ops/205
  unasked:
    cause: channel
    request: New here. Where do our expense receipts go?
    facts: [Tallybird]
    link: https://chat.example.com/office/302
