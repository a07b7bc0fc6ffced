// Package mail sends plain-text e-mail through the SMTP server that the operator has set.
package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// sendTime is how long the server has to accept a message.
const sendTime = 20 * time.Second

// Settings are what the operator gives.
type Settings struct {
	// URL is smtp://host:port for STARTTLS, smtps://host:port for TLS from the start, or smtp+plain://host:port for none.
	URL            string
	User, Password string
	// From is the sender's address, with or without a name.
	From string
}

// A Server is an SMTP server and the way to reach it. It is safe for concurrent use.
type Server struct {
	// Dial opens the connection. It must be set before the first message.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	settings Settings
	from     *netmail.Address
	host     string
	port     int
	// implicitTLS is set for smtps, and startTLS says what to do on a connection that begins unencrypted.
	implicitTLS bool
	startTLS    gomail.TLSPolicy
	tls         *tls.Config
}

// New checks the settings. It returns nil if there are none.
func New(settings Settings) (*Server, error) {
	if settings == (Settings{}) {
		return nil, nil
	}
	u, err := url.Parse(settings.URL)
	if err != nil {
		u = &url.URL{} // The error would quote the URL, which may hold a password.
	}
	usualPort := map[string]string{"smtp": "587", "smtps": "465", "smtp+plain": "25"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPort), 10, 16)
	switch {
	case usualPort == "" || err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return nil, errors.New("--smtp-url is smtp://host:587 for STARTTLS, smtps://host:465 for TLS, or smtp+plain://host:25 for a relay without TLS")
	case u.User != nil:
		return nil, errors.New("--smtp-url holds no user or password; give them with --smtp-user and ARCHMAX_SMTP_PASSWORD")
	case (settings.User == "") != (settings.Password == ""):
		return nil, errors.New("--smtp-user and ARCHMAX_SMTP_PASSWORD go together")
	}
	s := &Server{settings: settings, host: u.Hostname(), port: int(port), implicitTLS: u.Scheme == "smtps", startTLS: gomail.NoTLS}
	s.tls = &tls.Config{ServerName: s.host}
	if u.Scheme == "smtp" {
		s.startTLS = gomail.TLSMandatory
	}
	if address, _ := netip.ParseAddr(s.host); u.Scheme == "smtp+plain" && settings.User != "" && !address.IsLoopback() && s.host != "localhost" {
		return nil, errors.New("smtp+plain:// would send the password unencrypted; use smtp:// or smtps://")
	}
	if s.from, err = netmail.ParseAddress(settings.From); err != nil {
		return nil, errors.New("--smtp-from is the sender's address, such as agents@example.com or 'Agents <agents@example.com>'")
	}
	return s, nil
}

// A Message is one e-mail to one address.
type Message struct {
	// ID makes the Message-ID, by which a mailbox knows a message that arrives twice.
	ID                string
	To, Subject, Text string
}

// ErrRejected is in the error for a message that the server will never accept.
var ErrRejected = errors.New("the mail server rejected it")

// Send returns once the server has accepted the message. Its error never holds the password.
func (s *Server) Send(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	message, err := s.compose(m)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	client, err := s.client(ctx)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, message)
	if err == nil || message.IsDelivered() { // A failure of the goodbye must not send it again.
		return nil
	}
	if ctx.Err() != nil {
		return errors.New("the mail server did not answer in time")
	}
	why := err.Error()
	if s.settings.Password != "" {
		why = strings.ReplaceAll(why, s.settings.Password, "********")
	}
	// A refusal of the sender is left out, since the operator can mend that before the next attempt.
	if failure, ok := errors.AsType[*gomail.SendError](err); ok && failure.ErrorCode() >= 500 && failure.Reason != gomail.ErrSMTPMailFrom {
		return fmt.Errorf("%w: %s", ErrRejected, why)
	}
	return fmt.Errorf("the mail was not sent: %s", why)
}

func (s *Server) compose(m Message) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.from)
	message.Subject(strings.Join(strings.Fields(m.Subject), " "))
	message.SetMessageIDWithValue(m.ID + s.from.Address[strings.LastIndex(s.from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated") // This keeps out-of-office replies away.
	message.SetBodyString(gomail.TypeTextPlain, m.Text)
	return message, message.To(m.To)
}

// client makes a client whose connection is closed when ctx ends.
func (s *Server) client(ctx context.Context) (*gomail.Client, error) {
	dial := func(dialCtx context.Context, network, _ string) (net.Conn, error) {
		conn, err := s.Dial(dialCtx, network, net.JoinHostPort(s.host, strconv.Itoa(s.port)))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if s.implicitTLS {
			return tls.Client(conn, s.tls), nil
		}
		return conn, nil
	}
	options := []gomail.Option{gomail.WithDialContextFunc(dial), gomail.WithTLSPolicy(s.startTLS), gomail.WithTLSConfig(s.tls), gomail.WithTimeout(sendTime)}
	if s.settings.User != "" {
		options = append(options, gomail.WithUsername(s.settings.User), gomail.WithPassword(s.settings.Password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthSCRAMSHA256, gomail.SMTPAuthCramMD5))
	}
	return gomail.NewClient(s.host, options...)
}
