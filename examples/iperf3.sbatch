#!/bin/sh
# Measures the bandwidth between every two nodes of a Slurm allocation. With convene
# on the PATH, submit it from the plan's folder, or give the plan as an argument:
#
#   sbatch -N6 iperf3.sbatch
#
# Options of sbatch override those below. Allow about 25 seconds for each node.
# With --no-kill, a node that fails does not end the tests of the others.
#SBATCH --job-name=iperf3
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --no-kill
#SBATCH --open-mode=append

plan=iperf3.yaml
plan=${1:-$plan}

# A new job tests every pair again. A requeued one keeps its id, and so resumes.
state=$(dirname "$plan")/.convene/iperf3-${SLURM_JOB_ID:?submit this script with sbatch}

# Outlive the SIGTERM of scancel or the time limit, to report what was measured.
trap : TERM

convene run "$plan" --members "$SLURM_JOB_NODELIST" --via srun --state "$state"
status=$?
if [ "$status" -ne 2 ] && [ -d "$state" ]; then # else nothing has run
  convene report "$plan" --state "$state"
  echo "To see this again: convene report $plan --state $state"
  bad=$(convene report "$plan" --state "$state" --format bad 2>/dev/null)
  if [ -n "$bad" ]; then
    echo "To drain the bad nodes: scontrol update NodeName='$bad' State=DRAIN Reason=iperf3"
  fi
fi
exit "$status"
