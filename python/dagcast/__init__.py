"""Predicts the makespan and energy of a task graph under a scheduler. See docs/python.md.

Each call runs in a process of its own, so calls may be repeated, also from several threads at once.
"""

from dagcast.commands import compare, conform, run
from dagcast.errors import CheckFailed, CheckInconclusive, Error, InputError, ModelWarning, SimulationError
from dagcast.inputs import Graph, Platform
from dagcast.networks import Network, capture
from dagcast.policies import Eviction, Scheduler
from dagcast.results import Comparison, Result, Search, Study
from dagcast.runtime import Memory, Runtime, RuntimeView, Shortage
from dagcast.studies import search, study

__all__ = [
    "CheckFailed",
    "CheckInconclusive",
    "Comparison",
    "Error",
    "Eviction",
    "Graph",
    "InputError",
    "Memory",
    "ModelWarning",
    "Network",
    "Platform",
    "Result",
    "Runtime",
    "RuntimeView",
    "Scheduler",
    "Search",
    "Shortage",
    "SimulationError",
    "Study",
    "capture",
    "compare",
    "conform",
    "run",
    "search",
    "study",
]
