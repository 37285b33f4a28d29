package config

import "strings"

// knownReasons lists the reasons that drivers, the gateway and the hub give. It serves only to find typing mistakes:
// a device that reports by itself may have others. A test holds it to the dashboard's list.
func knownReasons() []string {
	return strings.Fields(`
		activation_required auto_recoverable_error bad_reply battery_low buffer_full calibrate card_lock_fault
		card_profile_invalid card_reader_fault certificate_rejected clean_head clock_wrong cloud_reports_offline cloud_unreachable
		communication_fault cover_open credentials_rejected cups_certificate cups_insecure_filter cups_missing_filter cutter_error
		developer_empty developer_low device_maintenance diagnosis_required duplicate_site end_of_day_required feeder_fault
		flapping fuser_over_temp fuser_under_temp gateway_error hardware_error hold_new_jobs host_unreachable http_error init_required
		input_tray_missing interpreter_resource_unavailable job_stuck journal_full marker_supply_missing marker_waste_almost_full
		marker_waste_full memory_full merchant_card_locked name_not_found needs_attention no_status_reply not_accepting_jobs
		not_joined not_present offline_payments_pending opc_life_over opc_near_eol out_of_order out_of_sync output_area_almost_full
		output_area_full output_full output_near_full output_tray_missing overheat paper_jam paper_low paper_out paused
		personalisation_required pinpad_fault port_in_use power_low print_service_stopped
		printer_error printer_fault printer_not_ready printer_offline queue_not_found
		remote_maintenance replace_head ribbon_out scanner_disconnected scanner_stopped security_fault service_needed shutdown
		shutter_closed silent site_unreachable spool_area_full spooler_stopped status_refused status_unavailable stopped_partly
		supply_empty supply_low tamper_suspected too_cold too_large tray_missing unexpected_page unknown_status unreachable
		waste_receptacle_full wrong_device`)
}
