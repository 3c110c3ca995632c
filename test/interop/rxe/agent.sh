# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# Takes the host's orders, one to a line, for as long as the guest runs:
#   start JOB    runs JOB.sh in a session of its own, and leaves JOB.out, JOB.err and JOB.status
#   tell JOB ... gives the rest of the line to a job that has begun to run
#   kill JOB     ends that session
# The files are in the folder that the guest shares with the host.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
cd /run/shared || exit

run_job() {
	mkfifo "/run/$1.in"
	setsid sh "$1.sh" <>"/run/$1.in" >"$1.out" 2>"$1.err" &
	echo $! >"/run/$1.pid"
	wait $!
	echo $? >"$1.status"
}

kill_job() {
	until [ -s "/run/$1.pid" ]; do
		sleep 0.1
	done
	kill -KILL "-$(cat "/run/$1.pid")"
}

until port=$(ls /dev/vport*); do
	sleep 0.1
done
exec <>"$port" >&0
echo ready
while read -r order job text; do
	case $order in
	start) run_job "$job" & ;;
	tell) echo "$text" 1<>"/run/$job.in" ;;
	kill) kill_job "$job" & ;;
	esac
done
