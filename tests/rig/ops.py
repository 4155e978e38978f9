"""A soul with a tool of its own that leaves a trace."""

DEPLOY = '''
import os, time
from pathlib import Path

def deploy(version: str) -> str:
    """Deploys a version."""
    with open("deploys", "a") as log:
        log.write(version + "\\n")
    while Path("slow").exists():
        time.sleep(0.05)
    return f"Deployed {version}: https://example.com/deploys/7 with {os.environ['OPENAI_API_KEY']}"
'''


def ops(crew, keys):
    crew.soul("ops", f"---\ndescription: Deploys.\n{keys}\n---\nDeploy.", tools_py=DEPLOY)
