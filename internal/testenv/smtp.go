package testenv

import (
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/jhillyerd/enmime/v2"
)

// A Mail is a message as an SMTP server received it.
type Mail struct {
	*enmime.Envelope
	// To has the recipients that the client gave the server, whatever the headers say.
	To        []string
	Encrypted bool
}

// SMTP is a mail server on loopback. It refuses an address that starts with nobody for good, and one that starts with
// full for now.
type SMTP struct {
	// Password, if set, is required, with any user.
	Password string
	// TLS, if set, is offered through STARTTLS, or with ImplicitTLS used from the start.
	TLS         *tls.Config
	ImplicitTLS bool
}

// Start returns the server's host:port, and the messages that it accepts.
func (s SMTP) Start(t testing.TB) (address string, inbox <-chan Mail) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	received := make(chan Mail, 100)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &smtpSession{conn: conn, password: s.Password, received: received}, nil
	}))
	server.TLSConfig, server.AllowInsecureAuth = s.TLS, true
	if s.ImplicitTLS {
		listener = tls.NewListener(listener, s.TLS)
	}
	go func() { _ = server.Serve(listener) }() // It ends with the listener.
	t.Cleanup(func() {
		listener.Close()
		server.Close()
	})
	return listener.Addr().String(), received
}

type smtpSession struct {
	conn     *smtp.Conn
	password string
	signedIn bool
	to       []string
	received chan<- Mail
}

func (s *smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if s.signedIn = password == s.password; !s.signedIn {
			return &smtp.SMTPError{Code: 535, Message: "Wrong password: " + password}
		}
		return nil
	}), nil
}

func (s *smtpSession) Mail(string, *smtp.MailOptions) error {
	if s.password != "" && !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch {
	case strings.HasPrefix(to, "nobody"):
		return &smtp.SMTPError{Code: 550, Message: "No such user"}
	case strings.HasPrefix(to, "full"):
		return &smtp.SMTPError{Code: 452, Message: "The mailbox is full"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *smtpSession) Data(r io.Reader) error {
	envelope, err := enmime.ReadEnvelope(r)
	if err == nil {
		_, encrypted := s.conn.TLSConnectionState()
		s.received <- Mail{envelope, s.to, encrypted}
	}
	return err
}

func (s *smtpSession) Reset()        { s.to = nil }
func (s *smtpSession) Logout() error { return nil }
