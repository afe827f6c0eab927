"""Desks in a row, each an M/M/c queue, in SimPy. Prints its figures, and then its CPU time in seconds."""

import json
import random
import sys
import time
from collections.abc import Generator

import simpy

Process = Generator[simpy.Event, None, None]


def simulate(cases: int, desks: int, clerks: int, gap: float, service: float) -> dict[str, float]:
    environment = simpy.Environment()
    pools = [simpy.Resource(environment, clerks) for _ in range(desks)]
    draw = random.Random(1).expovariate
    waited = worked = 0.0

    def case() -> Process:
        nonlocal waited, worked
        for pool in pools:
            came = environment.now
            with pool.request() as turn:
                yield turn
                effort = draw(1 / service)
                waited += environment.now - came
                worked += effort
                yield environment.timeout(effort)

    def arrivals() -> Process:
        for _ in range(cases):
            yield environment.timeout(draw(1 / gap))
            environment.process(case())

    environment.process(arrivals())
    environment.run()
    return {"wait": waited / cases / desks, "utilisation": worked / environment.now / clerks / desks}


start = time.process_time()
print(json.dumps(simulate(**json.loads(sys.argv[1]))))
print(time.process_time() - start)
