"""The projects that are disturbed. Every calculator notes each task that it begins in `runs`."""

NOTE = 'echo {{ id }} >>"$RUNS"'
SERVER = (
    "import json, os, sys\n"
    "runs = open(os.environ['RUNS'], 'a', buffering=1)\n"
    "for line in sys.stdin:\n"
    "    task = json.loads(line)\n"
    "    print('_'.join(map(str, task['id'].values())), file=runs)\n"
    "    print(json.dumps({'id': task['id'], 'v': task['model']['x'] % 97}), flush=True)\n"
).strip()


def grid(count):
    return {"mode": "grid", "parameters": {"x": {"min": 1, "max": count, "step": 1}}}


SEARCH = {
    "model": {"mode": "swarm", "parameters": {name: {"min": -2, "max": 2} for name in "xy"}},
    "emitter": {"count": 2},
    "prepare": {
        "command": "echo {{ (x - 1)^2 + y^2 }} >made",
        "produces": ["made"],
        "retries": 9,
        "timeout": 2,
    },
    "calculator": {"command": f"{NOTE}; sleep 0.01; cat made", "output": "number", "reuse": False},
    "limits": {"models": 60},
}
HEAVY_TRAFFIC = {
    "model": grid(12000),
    "calculator": {"command": ["python3", "-S", "-c", SERVER], "persistent": True},
}
LARGE_RESULTS = {
    "model": grid(60),
    "scan": {"axes": {"e": {"from": 1, "to": 9000, "step": 1}}},
    "calculator": {
        "command": NOTE + "; awk '{ print $1, $1 / {{ x }} }' {{ positions_file }} >curve",
        "output": {"file": "curve"},
    },
}
LOADS = {"search": SEARCH, "heavy traffic": HEAVY_TRAFFIC, "large results": LARGE_RESULTS}


def project(load, runs, scratch):
    calculator = {**load["calculator"], "retries": 9, "timeout": 2, "env": {"RUNS": str(runs)}}
    workers = {"silence": 2, "max_errors": "none", "scratch": str(scratch)}
    return {**load, "calculator": calculator, "workers": workers}
