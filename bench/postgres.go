package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// A postgres is a server on loopback, with PostgreSQL's default settings, that counts its statements.
type postgres struct {
	dir, port string
	server    *exec.Cmd
	// admin is connected to a database that no runtime uses, so its own statements are not counted.
	admin     *pgx.Conn
	databases int
}

// startPostgres gives a server that must be stopped.
func startPostgres() (_ *postgres, err error) {
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		return nil, errors.New("PostgreSQL is missing; install it with: apt-get install postgresql")
	}
	p := &postgres{}
	if p.port, err = freePort(); err != nil {
		return nil, err
	}
	if p.dir, err = os.MkdirTemp("", "archmax-bench-postgres-"); err != nil {
		return nil, err
	}
	if err := p.start(initdb); err != nil {
		p.stop()
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return p, nil
}

func (p *postgres) start(initdb string) (err error) {
	owner := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // which PostgreSQL refuses to be
		owner.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
		if err := os.Chown(p.dir, 65534, 65534); err != nil {
			return err
		}
	}
	create := exec.Command(initdb, "--auth=trust", "--username=bench", "--encoding=UTF8", "--locale=C", "data")
	create.Dir, create.SysProcAttr = p.dir, owner
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	server := exec.Command(filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "",
		"-c", "shared_preload_libraries=pg_stat_statements")
	server.Dir, server.SysProcAttr = p.dir, owner
	if err := server.Start(); err != nil {
		return err
	}
	p.server = server
	if err := await(func() (err error) {
		p.admin, err = pgx.Connect(context.Background(), p.url("postgres"))
		return err
	}); err != nil {
		return err
	}
	_, err = p.admin.Exec(context.Background(), "CREATE EXTENSION pg_stat_statements")
	return err
}

func (p *postgres) stop() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
	}
	os.RemoveAll(p.dir)
}

func (p *postgres) url(name string) string {
	return "postgres://bench@127.0.0.1:" + p.port + "/" + name + "?sslmode=disable"
}

// A database is one run's own. A nil one stands for SQLite, which counts nothing.
type database struct {
	server *postgres
	name   string
}

func (p *postgres) newDatabase() (*database, error) {
	p.databases++
	d := &database{p, fmt.Sprint("run", p.databases)}
	_, err := p.admin.Exec(context.Background(), "CREATE DATABASE "+d.name)
	return d, err
}

// drop keeps the vacuuming of one run's tables out of the next run.
func (d *database) drop() error {
	_, err := d.server.admin.Exec(context.Background(), "DROP DATABASE "+d.name+" WITH (FORCE)")
	return err
}

func (d *database) url() string { return d.server.url(d.name) }

// A load is what a database was asked to do. Statements include BEGIN and COMMIT. Commits are those of
// transactions that wrote, in the whole server, whether or not they were begun by a statement of their own.
type load struct{ statements, commits int64 }

func (d *database) loadSoFar() (l load, err error) {
	if d == nil {
		return l, nil
	}
	// A transaction gets an id when it first writes, so the ids that have ended count those transactions.
	err = d.server.admin.QueryRow(context.Background(), `
		SELECT coalesce(sum(calls), 0)::bigint, pg_snapshot_xmax(pg_current_snapshot())::text::bigint
		FROM pg_stat_statements JOIN pg_database ON oid = dbid WHERE datname = $1`, d.name).Scan(&l.statements, &l.commits)
	return l, err
}

// during gives the time that some work takes, and the database's load meanwhile.
func (d *database) during(work func() error) (cost, error) {
	before, err := d.loadSoFar()
	if err != nil {
		return cost{}, err
	}
	started := time.Now()
	if err := work(); err != nil {
		return cost{}, err
	}
	wall := time.Since(started)
	after, err := d.loadSoFar()
	return cost{wall: wall, load: load{after.statements - before.statements, after.commits - before.commits}}, err
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

// await tries for up to a minute.
func await(try func() error) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
