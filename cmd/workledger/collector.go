package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/status"
)

// collectorFlags say how to reach a running Collector's status API.
type collectorFlags struct {
	url     string
	headers []string
}

func (f *collectorFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", "", "the `address` of a running Collector's status page")
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "a `header` to send with --url, as in 'Authorization: Bearer TOKEN'")
}

// Redirects are not followed, since they would carry --header to another server.
var client = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (f *collectorFlags) request(ctx context.Context, id string) (*http.Request, error) {
	address := f.url
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" {
		return nil, errors.New("--url must be an address such as http://localhost:8899")
	}
	target := base.JoinPath(status.WorkPath)
	target.RawQuery = url.Values{"q": {id}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header must be written as 'Name: value'")
		}
		request.Header.Add(name, strings.TrimSpace(value))
	}
	return request, nil
}

func (f *collectorFlags) explain(ctx context.Context, id string) (report.Explanation, error) {
	var body struct {
		report.Explanation
		status.APIError
	}
	request, err := f.request(ctx, id)
	if err != nil {
		return body.Explanation, err
	}
	response, err := client.Do(request)
	if err != nil {
		return body.Explanation, fmt.Errorf("%w\nCheck that the processor has status.endpoint set to this address", err)
	}
	defer response.Body.Close()
	switch err = json.NewDecoder(response.Body).Decode(&body); {
	case body.Error != "":
		err = fmt.Errorf("%s answered: %s", request.URL.Redacted(), body.Error)
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	case err != nil || body.Items == nil:
		err = errors.Join(fmt.Errorf("%s did not answer as a workledger status page does", request.URL.Redacted()), err)
	}
	return body.Explanation, err
}
