from .assignment import assign as assign
from .batch import Solutions as Solutions
from .batch import solve_many as solve_many
from .distances import Distances as Distances
from .mistakes import InfeasibleError as InfeasibleError
from .reduced import ReducedProblem as ReducedProblem
from .reduced import reduce as reduce
from .reference import CrossCheck as CrossCheck
from .reference import cross_check as cross_check
from .solution import Solution as Solution
from .solver import Solver as Solver
from .solver import solve as solve
from .learning.learner import CostLearner as CostLearner
from .reading.amounts import read_amounts as read_amounts
from .reading.costs import CostTable as CostTable, read_costs as read_costs
from .reading.decisions import read_decisions as read_decisions, read_routes as read_routes
