from agents.evaluation.runner import run_cases as examine

__all__ = ["examine"]
