import type { Command } from 'commander';
import { addUrlOption, type EngineFlags } from '../engine.js';
import { addSettings, jsonOption, type SettingName } from '../settings.js';

export interface InstanceFlags extends EngineFlags {
  readonly json?: boolean;
}

/** The options that all instance commands share. */
export function addInstanceOptions(command: Command, ...alsoUsed: SettingName[]): Command {
  return addUrlOption(addSettings(command, 'db', ...alsoUsed)).addOption(jsonOption());
}
