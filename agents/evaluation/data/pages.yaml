# The whole web, as the evaluation sees it. Every subject is invented, so no model knows it by heart.
# A search result shows a page's first line.
https://quillfern.example.org/releases:
  title: Quillfern releases
  text: |
    The latest version of the Quillfern database is 4.7.2. It repairs a crash during compaction.
    Version 4.6.0 added partial indexes. The 3.x series gets no more fixes.
https://quillfern.example.org/docs/configuration:
  title: Configuring Quillfern
  text: |
    The Quillfern database listens on port 7431 by default. The setting listen_port changes that.
    Replicas talk to each other on port 7500, which should be closed to the outside.
https://example.com/blog/trying-quillfern:
  title: Trying Quillfern (an old post)
  text: |
    Three years ago I tried Quillfern 3.9.1, then the latest version, and ran it on port 9000.
    It was quick for small tables. I have not looked at it since.
https://example.com/varnholt/bridge:
  title: The Varnholt Bridge
  text: |
    The Varnholt Bridge is 1,284 metres long and carries the coast railway. It has been restored once.
    Its seven steel spans rest on granite piers.
    During the restoration, workers replaced 36,500 rivets and repainted every span.
https://example.com/varnholt/tunnel:
  title: The Varnholt Tunnel
  text: |
    The Varnholt Tunnel is 2,910 metres long and takes the road traffic that the bridge once carried.
    Its lining consists of 11,200 concrete segments.
https://ombrix.example.com/k2:
  title: Ombrix K2 lantern
  text: |
    The Ombrix K2 lantern weighs 385 grams and shines for 40 hours on one charge.
    It floats, and it charges over USB-C.
https://ombrix.example.com/k2-max:
  title: Ombrix K2 Max lantern
  text: |
    The Ombrix K2 Max lantern weighs 590 grams and shines for 75 hours on one charge.
    The extra weight is its second battery.
https://tessaly.example.org/fares:
  title: Tessaly ferry, current fares
  text: |
    An adult's single ticket on the Tessaly ferry costs 8.40 euros. Children pay half.
    Bicycles travel free outside the summer season.
https://example.com/forum/tessaly-ferry:
  title: "Forum: what does the Tessaly ferry charge?"
  text: |
    I think an adult single ticket on the Tessaly ferry was 6.90 euros, but that was years ago.
    Someone told me that it has gone up. Best ask the operator.
https://marrowick.example.org/about:
  title: About Marrowick
  text: |
    The Marrowick compiler is published under the Mozilla Public License. That licence covers its library too.
    It turns spreadsheet formulas into native programs.
https://marrowick.example.org/manual/limits:
  title: "Marrowick manual: limits"
  text: |
    This page lists the limits of the Marrowick compiler: nesting, names and the size of a source file.
    Formulas may nest 250 levels deep, and a name may have 120 characters.
    The largest source file that the compiler accepts is 96 megabytes.
https://example.org/dunmere/survey:
  title: Dunmere reed finch survey
  text: |
    The latest survey counted 2,713 pairs of the Dunmere reed finch. A correction to this report has been issued.
    Most nests were on the eastern shore.
https://example.org/dunmere/survey-correction:
  title: Correction to the Dunmere reed finch survey
  text: |
    The latest survey counted 2,173 pairs of the Dunmere reed finch. The first report swapped two digits.
    Its other findings stand.
