"""The labelled answers on which the evidence check is fitted and measured."""
