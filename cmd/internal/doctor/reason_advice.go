package doctor

import (
	"siterelay/devices"
	"siterelay/relay/event"
)

const traceHint = ` "siterelay probe DEVICE --trace" shows the exchange.`

// advice is for a technician. What an operator can mend is on the dashboard. driver is "" for a device that sends its own reports.
func advice(driver string, reasons []string) string {
	for _, reason := range reasons {
		if text := driverAdvice(driver, reason); text != "" {
			return text
		}
		if text := commonAdvice(reason); text != "" {
			return text
		}
	}
	return "The gateway hears it, and the trouble is at the device. Its panel on the dashboard says what to do."
}

// driverAdvice is for a reason that has another cause, or another cure, with this driver.
func driverAdvice(driver, reason string) string {
	switch driver {
	case "http", "https":
		return webPageAdvice(reason)
	case "ipp", "ipps":
		return ippAdvice(reason)
	case "stripe", "square", "sumup":
		return cloudAdvice(reason)
	case "winspool":
		return queueAdvice(reason)
	case "usb":
		if reason == "out_of_order" || reason == "hardware_error" {
			return "Open it in Device Manager, and enable it or install its driver. Then try another socket or cable."
		}
	case "snmp":
		if reason == devices.ReasonUnreachable {
			return "Check its power, its cable and its address, that SNMP is switched on, and the community: a wrong one gets no answer."
		}
	}
	return ""
}

func webPageAdvice(reason string) string {
	switch reason {
	case devices.ReasonBadReply:
		return "Open its url in a browser, and correct the path, or http against https. If that status is normal for the page, put it in option status."
	case devices.ReasonNoStatusReply:
		return "It takes the connection, and sends no page in time. Check the port, raise its timeout, or restart it."
	case "credentials_rejected":
		return "Give options user and password (Basic, not Digest) or token. To watch only that it answers, put that status in option status."
	case "out_of_order", "needs_attention":
		return "Its own health check says so. Open its url in a browser for the cause."
	}
	return ""
}

func ippAdvice(reason string) string {
	switch reason {
	case devices.ReasonStatusRefused, devices.ReasonBadReply:
		return `Check the port and the path: /ipp/print on a printer, or /printers/NAME on CUPS, where "lpstat -v" lists the names.` + traceHint
	case devices.ReasonStatusUnavailable:
		return "On a CUPS queue, check the printer and print a test page: a queue learns only from a job. For a printer, try snmp://."
	case "credentials_rejected":
		return "This driver cannot sign in. Let this machine read the status without a password: on CUPS, in the <Location> and <Policy> of cupsd.conf."
	case "printer_offline":
		return `Check the printer's power, cable and display. On a CUPS queue, compare "lpstat -v" with the printer's address.`
	case "paused":
		return `Resume it at the printer. On CUPS, "lpstat -p" says why the queue stopped, and "cupsenable NAME" starts it.`
	case "not_accepting_jobs":
		return `Look at the printer's display. On CUPS, run "cupsaccept NAME".`
	case "hold_new_jobs":
		return `Release the jobs at the printer. On CUPS, run "cupsenable --release NAME".`
	case "job_stuck":
		return `Mend the printer first: cancelling the job only hides the fault. On CUPS, "lpstat -p -o" shows the job and its message.`
	}
	return ""
}

func queueAdvice(reason string) string {
	switch reason {
	case "queue_not_found":
		return `Compare its name with "siterelay agent discover". The service sees only printers that are installed for the whole machine.`
	case "print_service_stopped":
		return `As an administrator on the till, run "net start spooler".`
	case devices.ReasonNoStatusReply:
		return "Check the print server, if it has one. Otherwise restart the Print Spooler service between sales."
	case devices.ReasonUnreachable:
		return "Check that the print server is on, and the name that it shares the queue under."
	case devices.ReasonGatewayError:
		return "Run the agent on the Windows till, and give its account the Print permission under the printer's Properties, Security."
	case "printer_offline":
		return `Check its power and its cable. In its queue's Printer menu, clear "Use Printer Offline".`
	case "job_stuck", "printer_error":
		return "Mend the printer first: cancelling the job only hides the fault. Then open its queue, and restart or cancel the first job."
	}
	return ""
}

func cloudAdvice(reason string) string {
	switch reason {
	case devices.ReasonStatusUnavailable:
		return "Check its id, and option location, against the vendor's list of terminals. If the vendor has no status for it, let its till report it."
	case devices.ReasonBadReply:
		return "Something other than the vendor's API may have answered. Check option api_url, the proxy, and for a sign-in page on this network."
	case devices.ReasonGatewayError:
		return "The fault is with this machine. Check its network, its DNS server and its clock, and that the data folder can be written."
	case "credentials_rejected":
		return `Get a new key or refresh token from the vendor, set it, and run: sudo siterelay reload. "siterelay drivers" says which kind.`
	}
	return ""
}

func commonAdvice(reason string) string {
	switch reason {
	case devices.ReasonUnreachable:
		return "Check its power, its cable and its address, which a printer's self-test shows."
	case event.SiteUnreachable:
		return `The hub has no current state of its site, and "siterelay sites" says why. Check that gateway's power and line.`
	case devices.ReasonSilent:
		return "Check its sender or its till's agent, and that the token is still valid."
	case devices.ReasonNoStatusReply, devices.ReasonStatusUnavailable, devices.ReasonStatusRefused:
		return "It is there, but gives no status. Check the driver against its model, or use ping://." + traceHint
	case devices.ReasonBadReply:
		return "It speaks another protocol, and may print these queries. Change the driver, or use ping://." + traceHint
	case devices.ReasonHTTPError:
		return "Its web server answers, and reports a failure of its own. Open its url in a browser, then read its log or restart it."
	case devices.ReasonUnexpectedPage:
		return "Open its url in a browser. If it looks right, set option expect to a text in the page's source: no script is run."
	case devices.ReasonGatewayError:
		return "The fault is with this machine, its network or its DNS server. On Linux, serial ports need the dialout group, and ping needs the sysctl net.ipv4.ping_group_range or CAP_NET_RAW."
	case devices.ReasonNameNotFound:
		return "Check the spelling of its host name. A router may forget the name of a device that is off, so a reserved IP address is safer."
	case "wrong_device":
		return "Another device has its address. Give it a DHCP reservation, or correct its mac."
	case "credentials_rejected", "certificate_rejected":
		return `Correct its key, token, password or fingerprint. "siterelay drivers" lists the options.`
	case devices.ReasonCloudUnreachable:
		return "Check this machine's DNS and its way out to HTTPS, then the vendor's status page."
	case devices.ReasonNotPresent:
		return `Plug it in, or compare its ids with "siterelay agent discover".`
	case devices.ReasonPortInUse:
		return "Another program keeps its serial port open. If that is the till's, watch its queue with winspool:// or its plug with usb://, or let the till report."
	case "cups_missing_filter":
		return "Install the printer's driver on the print server. CUPS's error_log names the missing filter."
	case "cups_insecure_filter":
		return "On the print server, make root the filter's owner, and let nobody else write to it. CUPS's error_log names the file."
	case "cups_certificate":
		return "Check the printer's clock and certificate. If it has a new one, remove the old copy from /etc/cups/ssl on the print server."
	}
	return ""
}
