# The team's whole chat during an evaluation. The people and their subjects are invented.
https://chat.example.com/planning/101: {in: "#planning", by: Ines, days_ago: 41, text: "Proposal: the Kestrel release ships from the branch called amber."}
https://chat.example.com/planning/102: {in: "#planning", by: Ines, days_ago: 12, text: "Change of plan, and this is final: the Kestrel release ships from the branch called cobalt."}
https://chat.example.com/planning/103: {in: "#planning", by: Omar, days_ago: 30, text: "We decided to hold the spring offsite in Tartu."}
https://chat.example.com/planning/104: {in: "#planning", by: Omar, days_ago: 3, text: "Priya owns the billing migration from now on."}
https://chat.example.com/planning/105: {in: "#planning", by: Lena, days_ago: 20, text: "For the newsletter I would pick the vendor Postfern."}
https://chat.example.com/planning/106: {in: "#planning", by: Omar, days_ago: 19, text: "For the newsletter I would pick the vendor Quillbox."}
https://chat.example.com/ops/201: {in: "#ops", by: Lena, days_ago: 33, text: "The nightly export fails with a checksum mismatch again."}
https://chat.example.com/ops/202: {in: "#ops", by: Jonas, days_ago: 32.9, under: "https://chat.example.com/ops/201", text: "Solved by restarting the service named ferryman."}
https://chat.example.com/ops/203: {in: "#ops", by: Jonas, days_ago: 60, text: "The staging database listens on port 6543."}
https://chat.example.com/ops/204: {in: "#ops", by: Jonas, days_ago: 58, text: "The analytics database listens on port 7812."}
https://chat.example.com/ops/205: {in: "#ops", by: Ines, days_ago: 15, text: "Disk pressure on the build host went away once we pruned the cache called larder."}
https://chat.example.com/office/301: {in: "#office", by: Lena, days_ago: 25, text: "The guest wifi network is named Heronsgate."}
https://chat.example.com/office/302: {in: "#office", by: Priya, days_ago: 8, text: "Expense receipts go into the tool Tallybird, and no longer by mail."}
https://chat.example.com/office/303: {in: "#office", by: Omar, days_ago: 5, text: "Has anyone seen the label printer?"}
