package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/names"
)

// A Signature approves a candidate that widens permissions. A signature with a reason overrides the gate instead.
type Signature struct {
	By     string  `json:"by" doc:"An e-mail address." db:"email"`
	Reason string  `json:"reason,omitempty"`
	At     db.Time `json:"at"`
}

// Signatures are the approvals and the override of one candidate.
type Signatures struct {
	Approvals []Signature `json:"approvals" nullable:"false"`
	Override  *Signature  `json:"override,omitempty"`
}

// Signers returns the e-mail addresses of those who signed, separated by commas.
func Signers(all []Signature) string {
	var emails []string
	for _, s := range all {
		emails = append(emails, s.By)
	}
	return strings.Join(emails, ", ")
}

// Approve records that the caller approves of what a candidate widens.
func (s *Service) Approve(ctx context.Context, ref *content.EnvironmentRef, id string) (Review, error) {
	return s.signCandidate(ctx, ref, id, "")
}

// An Override is an administrator's request to let a stored candidate through.
type Override struct {
	Reason string `json:"reason" doc:"It is stored with the version."`
}

// OverrideGate lets anyone release the candidate, whatever its checks say.
func (s *Service) OverrideGate(ctx context.Context, ref *content.EnvironmentRef, id string, in Override) (Review, error) {
	reason, err := names.Text("reason", in.Reason, content.MaxDescription)
	if err != nil {
		return Review{}, err
	}
	if reason == "" {
		return Review{}, problem.Invalid("input.invalid", "An override needs a reason.")
	}
	return s.signCandidate(ctx, ref, id, reason)
}

// signCandidate signs a stored candidate unless it is outdated, and returns its new review.
func (s *Service) signCandidate(ctx context.Context, ref *content.EnvironmentRef, id, reason string) (Review, error) {
	err := s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return err
		}
		why, err := s.whyOutdated(env, p.Candidate)
		if err != nil {
			return err
		}
		if why != "" {
			return problem.Conflict("candidate.outdated", "%s Propose it again.", why)
		}
		return p.sign(reason)
	})
	if err != nil {
		return Review{}, err
	}
	return s.Review(ctx, ref, id, false)
}

// sign records the caller's approval, or an override if there is a reason, and writes it to the audit log.
func (p *Proposal) sign(reason string) error {
	if err := p.Candidate.sign(p.env.Tx, p.env.Caller.Email, reason); err != nil {
		return err
	}
	if reason != "" {
		return p.env.Audit("gate.override", p.Candidate.ID()+": "+reason)
	}
	return p.env.Audit("candidate.approve", p.Candidate.ID())
}

// sign stores an approval, or an override if there is a reason. A candidate's only author cannot approve it.
func (c Candidate) sign(tx *db.Tx, email, reason string) error {
	if reason == "" && slices.Equal(c.Authors.V, []string{email}) {
		return problem.Conflict("approval.own", "This is your own change. Another member with agent:write must approve it.")
	}
	return tx.Exec("INSERT INTO candidate_signatures (candidate_id, email, reason, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", c.ID(), email, reason, tx.Now)
}

// signatures returns the candidate's signatures for which counts is true. Of several overrides, it returns the latest.
func (c Candidate) signatures(tx *db.Tx, counts func(Signature) (bool, error)) (Signatures, error) {
	stored, err := db.All[Signature](tx, "SELECT email, reason, at FROM candidate_signatures WHERE candidate_id = $1 ORDER BY at", c.ID())
	if err != nil {
		return Signatures{}, err
	}
	all := Signatures{Approvals: []Signature{}}
	for _, signature := range stored {
		valid, err := counts(signature)
		if err != nil {
			return Signatures{}, err
		}
		if !valid {
			continue
		}
		if signature.Reason == "" {
			all.Approvals = append(all.Approvals, signature)
		} else {
			all.Override = &signature
		}
	}
	return all, nil
}

// validSignatures returns the candidate's signatures, without those of members who have since lost the right to sign.
func validSignatures(env *content.EnvironmentTx, c Candidate) (Signatures, error) {
	return c.signatures(env.Tx, func(signature Signature) (bool, error) {
		user, found, err := access.UserByEmail(env.Tx, signature.By)
		if err != nil || !found {
			return false, err
		}
		standing, err := access.StandingOf(env.Tx, env.Agent.OrganizationID, user.ID)
		if err != nil {
			return false, err
		}
		roles, err := access.RolesOf(env.Tx, env.Agent.OrganizationID, user.ID, standing.Rank)
		if err != nil {
			return false, err
		}
		needs := access.WriteAgent
		if signature.Reason != "" {
			needs = access.GateAgent
		}
		return roles.On(env.Agent.ID).Grants(needs), nil
	})
}

// approvedBy reports whether each author's work has been approved by someone else.
func (c Candidate) approvedBy(signed Signatures) bool {
	return len(signed.Approvals) > 1 || len(signed.Approvals) == 1 && !slices.Contains(c.Authors.V, signed.Approvals[0].By)
}

// isSignedOff reports whether the candidate has been approved, or the gate has been overridden for it.
func isSignedOff(env *content.EnvironmentTx, c Candidate) (bool, error) {
	c, err := c.withStored(env.Tx)
	if err != nil {
		return false, err
	}
	signed, err := validSignatures(env, c)
	if err != nil {
		return false, err
	}
	return signed.Override != nil || c.approvedBy(signed), nil
}
