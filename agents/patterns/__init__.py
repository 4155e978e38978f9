"""The shapes in which a group of souls can work. Quick to import: the graphs are in the modules."""

from agents.patterns import options
from agents.souls.vocabulary import Options

OPTIONS: dict[str, type[Options]] = {
    "supervisor": options.Supervisor,
    "router": options.Router,
    "workers": options.Workers,
    "relay": Options,
    "handoffs": options.Handoffs,
    "debate": options.Debate,
    "report": options.Report,
}
"""Each pattern by name, with the model of its `options`. Its graph is `agents.patterns.<name>.build`."""
