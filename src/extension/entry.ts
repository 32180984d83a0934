import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { loadBundle } from '../platform/process/code-cache';
import type * as Main from './main';

// The extension's entry point. Loads main.js from the V8 code cache if a previous window wrote one.
export const { activate } = loadBundle(dirname(__dirname), join(__dirname, 'main.js'), 'editor', {
  vscode,
}) as typeof Main;
