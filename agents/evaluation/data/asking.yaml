# Model-labelled. An `unclear` request needs a question back. The others are terse, but enough to start on.
tuning:
  fix-it: {request: "Fix it.", unclear: true}
  make-it-better: {request: "Can you make it better?", unclear: true}
  missing-code: {request: "Why does my function crash?", unclear: true}
  missing-subjects: {request: "Compare the two and tell me which is cheaper.", unclear: true}
  research-or-code: {request: "I need something on graphs.", unclear: true}
  missing-language:
    earlier: ["Write hello world in Python.", "`print('hello world')`"]
    request: Now port it to the language that my team uses.
    unclear: true
  terse-code: {request: "fizzbuzz, python"}
  terse-research: {request: "latest stable Rust version?"}
  typos: {request: "wrtie a pyhton fucntion that reverses a lsit"}
  clear-from-thread:
    earlier: ["Write hello world in Python.", "`print('hello world')`"]
    request: Now in C.
  it-has-a-referent:
    earlier: ["We are thinking of moving to PostgreSQL 17.", "Noted."]
    request: When does support for it end?
  free-choice: {request: "Write a binary search. Any language will do."}
held-out:
  the-usual: {request: "Do the usual thing for the numbers.", unclear: true}
  missing-file: {request: "Convert the file to the other format.", unclear: true}
  missing-product: {request: "Find out when the new version comes out.", unclear: true}
  terse-sum: {request: "sha256 of the string abc"}
  terse-lookup: {request: "current population of Lisbon, with a source"}
  follow-up:
    earlier: ["Who is the mayor of Oslo? Look it up.", "I could not find that just now."]
    request: Try again, please.
