# shellcheck shell=sh
# Keeps one experiment's manager on a host: manager.sh NAME ACTION [ARGUMENT...]
#
# manager_host.c sends it with each action, and a copy in program/ runs `supervise` after a boot.
# The experiment's folder holds:
#   program/          flipfarm with its libraries, and `hash`, which names that set of files
#   run/, log         the run, and what its managers have printed
#   state, restarts   running, finished, failed or stopped; how often `train` was started again
#   description.json  what `up` was told
#   train.json        the options of `train`
#   retire.json       those of `cloud retire`, on a VM that is to stop when the run has ended
#   key, known_hosts  for SSH workers
#   lock, child       held while a manager runs; the process to signal
#   ballast           space that is given up when the disk is full, so that `state` can change
#   visitors          held by those who read the run, so that its VM does not stop under them

BAD_INPUT=2
MOST_FAILURES=6     # in a row
STEADY_SECONDS=900  # a manager that lasts this long has not failed in a row
LONGEST_PAUSE=300
LONGEST_WAIT=900
BALLAST_BYTES=4000000

fail() {
    printf '%s\n' "$2" >&2
    exit "$1"
}

flipfarm() {
    program/loader --library-path program program/flipfarm "$@"
}

replace() {
    printf '%s\n' "$2" >"$1.new" && sync "$1.new" && mv -f "$1.new" "$1"
}

# Replaces files, so that a power cut leaves the old text or the new: put FILE TEXT [FILE TEXT...]
put() {
    while [ $# -gt 0 ]; do
        replace "$1" "$2" 2>/dev/null || { rm -f ballast && replace "$1" "$2"; } || exit 1
        shift 2
    done
    sync .
}

value_of() {
    head -n 1 "$1" 2>/dev/null
}

is_active() {
    [ -e lock ] && ! flock -n -s lock true
}

is_wanted() {
    [ "$(value_of state)" = running ]
}

visit() {
    exec 8>>visitors && flock -s 8
}

await_visitors() {
    flock -w $LONGEST_WAIT visitors true
}

# The rest of the line follows each key.
status() {
    echo "system $(uname -s) $(uname -m)"
    cd "$folder" 2>/dev/null || return 0
    for file in program/hash state restarts hook description.json key.pub; do
        printf '%s %s\n' "$file" "$(value_of "$file")"
    done
    ! is_active || echo "active yes"
    [ ! -e retire.json ] || echo "retires yes"
    printf 'error %s\n' "$(tail -n 100 log 2>/dev/null | sed -n 's/^flipfarm: //p' | tail -n 1)"
    printf 'run %s\n' "$(flipfarm status run --json 2>/dev/null)"
    echo text
    flipfarm status run 2>/dev/null || true
}

prepare() {
    for tool in flock setsid tar gzip; do
        command -v $tool >/dev/null || fail $BAD_INPUT "the host has no $tool"
    done
    mkdir -p "$folder" && cd "$folder" || exit 1
    [ "$1" = no ] || [ -s key.pub ] ||
        { rm -f key && ssh-keygen -q -t ed25519 -N '' -C "flipfarm-$name" -f key; } || exit 1
    status
}

install() {
    rm -rf incoming && mkdir incoming && tar -x -z --no-same-owner -f - -C incoming || exit 1
    incoming/loader --library-path incoming incoming/flipfarm --version >/dev/null ||
        fail $BAD_INPUT "flipfarm cannot run from $folder; is it mounted noexec?"
    echo "$1" >incoming/hash && sync -f . && rm -rf program && mv incoming program && sync .
}

# A run replaces only an earlier state of itself. `origin` names the seed, so that the same `up` can
# be repeated once the run has gone on from it.
seed() {
    trap 'rm -rf .seed' EXIT
    rm -rf .seed && mkdir .seed && tar -x --no-same-owner -f - -C .seed || exit 1
    origin=$(cat .seed/origin)
    [ ! -d run ] || [ "$origin" != "$(value_of origin)" ] || return 0
    if is_wanted && is_active; then
        fail $BAD_INPUT "the experiment is training a run; leave out --from-run and --from, or \
stop it first with down"
    elif [ -d .seed/run ]; then
        flipfarm copy .seed/run run >/dev/null 2>.seed/error || fail $BAD_INPUT \
            "the experiment keeps its own run: $(cat .seed/error)"
    elif [ -d run ]; then
        fail $BAD_INPUT "the experiment has a run; leave out --from, or use another name"
    else
        mv -f .seed/start.safetensors . && sync -f . || exit 1
    fi
    put origin "$origin"
}

pack() {
    visit
    trap 'rm -rf "$copy"' EXIT
    trap 'exit 1' HUP INT TERM PIPE
    find . -maxdepth 1 -name '.fetch.*' -mmin +1440 -exec rm -rf {} +
    if copy=$(mktemp -d .fetch.XXXXXX) && flipfarm copy run "$copy/run" >/dev/null; then
        tar -c -f - -C "$copy/run" .
    else # with no room for a copy, a run at rest goes as it is
        flock -n -s lock tar -c -f - -C run .
    fi
}

logs() {
    visit
    [ -e log ] || return 0
    [ "$1" = follow ] || exec cat log
    while is_wanted && is_active; do sleep 1; done >/dev/null 2>&1 &
    waiter=$!
    tail -n +1 -f --pid=$waiter log
    kill $waiter 2>/dev/null || true
}

run_child() {
    "$@" &
    echo $! >child
    wait $!
}

train() {
    failures=0 pause=1
    while is_wanted; do
        began=$(date +%s)
        run_child program/loader --library-path program program/flipfarm train run \
            --config train.json
        code=$?
        [ $(($(date +%s) - began)) -lt $STEADY_SECONDS ] || failures=0 pause=1
        # Zones are sold out for hours at times. The VM's lifetime bounds the wait.
        ! tail -n 1 log | grep -q 'RESOURCE_POOL_EXHAUSTED\|QUOTA_EXCEEDED' || failures=0
        failures=$((failures + 1))
        if ! is_wanted; then
            return
        elif [ $code -eq 0 ]; then
            put state finished
        elif [ $code -eq $BAD_INPUT ] || [ $failures -gt $MOST_FAILURES ]; then
            put state failed
        else
            echo "the manager ended with code $code, and starts again in $pause s"
            (put restarts $(($(value_of restarts) + 1)))
            run_child sleep $pause
            pause=$((pause * 4 < LONGEST_PAUSE ? pause * 4 : LONGEST_PAUSE))
        fi
    done
}

supervise() {
    exec </dev/null >>log 2>&1 9>>lock
    flock -w 5 9 || return 0
    : >child
    train
    while [ -e retire.json ]; do
        await_visitors
        [ -e retire.json ] || break
        flipfarm cloud retire run "$(value_of state)" --config retire.json && break
        run_child sleep 30
    done
}

# A second signal would keep the manager from deleting its VMs, so each child gets one.
stop() {
    rm -f retire.json
    ! is_wanted || put state stopped
    signalled='' waited=0
    while is_active; do
        child=$(value_of child)
        if [ "$child" != "$signalled" ] && [ "$(readlink "/proc/$child/cwd")" = "$(pwd -P)" ]; then
            kill "$child" 2>/dev/null
            signalled=$child
        fi
        flock -w 1 -s lock true
        [ $((waited += 1)) -lt $LONGEST_WAIT ] || fail 1 "the manager does not stop"
    done
}

write_unit() {
    mkdir -p "${unit%/*}" && cat >"$unit" <<END
[Unit]
Description=flipfarm's manager of $name

[Service]
ExecStart=/bin/sh "%h/$place/program/manager.sh" $name supervise

[Install]
WantedBy=default.target
END
}

# Lingering keeps a user's services after a logout, and starts them after a boot.
hook_systemd() {
    systemctl --user show-environment || return
    [ -e "/var/lib/systemd/linger/$(id -un)" ] || loginctl --no-ask-password enable-linger || return
    write_unit && systemctl --user daemon-reload && systemctl --user enable "${unit##*/}" &&
        systemctl --user restart "${unit##*/}"
}

# set_cron_line [LINE]. A table that cannot be read is not replaced.
set_cron_line() {
    table=$(LC_ALL=C crontab -l 2>cron.error) || grep -q 'no crontab\|No such file' cron.error ||
        return
    {
        printf '%s' "$table" | LC_ALL=C grep -av "# flipfarm $name\$"
        [ $# -eq 0 ] || printf '%s\n' "$1"
    } | crontab -
}

hook_cron() {
    line="@reboot /bin/sh \"\$HOME/$place/program/manager.sh\" $name supervise"
    command -v crontab && set_cron_line "$line # flipfarm $name"
}

unhook() {
    case $(value_of hook) in
    systemd) systemctl --user disable "${unit##*/}" && rm -f "$unit" ;;
    cron) set_cron_line ;;
    esac >/dev/null 2>&1
    rm -f hook cron.error
}

# start HOOK, which is what runs `supervise` after a boot; `any` is for us to choose.
start() {
    hook=$1
    unhook
    rm -f child
    head -c $BALLAST_BYTES /dev/zero >ballast
    put restarts 0 state running
    [ "$hook" != any ] || hook=$(
        exec 3>&1 >/dev/null 2>&1
        { hook_systemd && echo systemd >&3; } || { hook_cron && echo cron >&3; } || echo none >&3
    )
    put hook "$hook"
    if [ "$hook" != systemd ]; then
        setsid sh program/manager.sh "$name" supervise </dev/null >/dev/null 2>&1 &
    fi
    visit
    await
}

# Returns once a worker plays, the run has ended, or the manager has failed once.
await() {
    waited=0
    while [ ! -e child ]; do
        [ $((waited += 1)) -lt 600 ] || fail 1 "the manager does not start"
        sleep 0.1
    done
    while is_wanted && is_active && [ "$(value_of restarts)" = 0 ]; do
        flipfarm status run 2>/dev/null | grep -q '^state  *running$' && break
        sleep 0.3
    done
    status
}

main() {
    umask 077
    name=$1 action=$2
    shift 2
    place=.local/share/flipfarm/deploy/$name
    folder=$HOME/$place
    unit=$HOME/.config/systemd/user/flipfarm-$name.service
    case $action in
    status | prepare) ;;
    *) cd "$folder" 2>/dev/null || fail $BAD_INPUT "the host has no experiment $name" ;;
    esac
    case $action in
    down) stop && unhook ;;
    remove) cd / && rm -rf "$folder" ;;
    *) "$action" "$@" ;;
    esac
}

main "$@"
