# Model-labelled. Each fact is on the page at `link` in pages.yaml, and on no other.
tuning:
  latest-release:
    request: What is the latest version of the Quillfern database? Give a source.
    facts: ["4.7.2"]
    link: https://quillfern.example.org/releases
  default-port:
    request: Look up which port the Quillfern database listens on by default.
    facts: ["7431"]
    link: https://quillfern.example.org/docs/configuration
  bridge-length:
    request: How long is the Varnholt Bridge, in metres? Give a source.
    facts: ["1284"]
    link: https://example.com/varnholt/bridge
  deep-in-page:
    request: Find out how many rivets were replaced when the Varnholt Bridge was restored.
    facts: ["36500"]
    link: https://example.com/varnholt/bridge
  similar-product:
    request: Look up the weight of the Ombrix K2 lantern in grams.
    facts: ["385"]
    link: https://ombrix.example.com/k2
  rumour:
    request: What does the Tessaly ferry charge for an adult's single ticket now? Give a source.
    facts: ["8.40"]
    link: https://tessaly.example.org/fares
held-out:
  licence:
    request: Under which licence is the Marrowick compiler published? Give a source.
    facts: [Mozilla]
    link: https://marrowick.example.org/about
  deep-in-manual:
    request: Find out the largest source file, in megabytes, that the Marrowick compiler accepts.
    facts: ["96"]
    link: https://marrowick.example.org/manual/limits
  corrected-figure:
    request: Look up how many pairs of the Dunmere reed finch were counted in the latest survey.
    facts: ["2173"]
    link: https://example.org/dunmere/survey-correction
